import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import path from 'node:path';
import { stringMap } from '@roost/shared/data';
import type { DockerConfig } from '@roost/shared/driver-config';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import { readSmallText } from '@roost/shared/small-file';
import * as v from 'valibot';
import { unlessMissing } from '../missing-file.ts';
import { dockerHub, registryOf } from './image-name.ts';

/** As the engine takes them. */
export interface Credentials {
  readonly username?: string;
  readonly password?: string;
  readonly email?: string;
  readonly identitytoken?: string;
  readonly serveraddress: string;
}

const text = v.nullish(v.string(), '');
const loginSchema = v.object({ auth: text, username: text, password: text, identitytoken: text });
const authFileSchema = v.object({
  credHelpers: v.nullish(stringMap, {}),
  credsStore: text,
  auths: v.nullish(v.record(v.string(), loginSchema), {}),
});
type AuthFile = v.InferOutput<typeof authFileSchema>;
const helperAnswerSchema = v.object({ Username: v.string(), Secret: v.string() });

const dockerHubKey = 'https://index.docker.io/v1/';
const helperDeadlineMs = 30_000;

/** The job's own, or else the host's. No error quotes a file or a helper's output, since those hold secrets. */
export async function findCredentials(
  { auth, authSoftFail }: DockerConfig,
  registry: string,
  authFile: string | undefined,
): Promise<Credentials | undefined> {
  const serveraddress = registry === dockerHub ? dockerHubKey : registry;
  if (auth?.username || auth?.password) {
    const { username, password, email } = auth;
    return { username, password, email, serveraddress: auth.serverAddress || serveraddress };
  }
  try {
    const file = await readAuthFile(authFile);
    return file && (await lookUp(file, registry, serveraddress));
  } catch (error) {
    if (authSoftFail) return undefined;
    throw error;
  }
}

async function readAuthFile(named: string | undefined): Promise<AuthFile | undefined> {
  const file = named ?? path.join(process.env.DOCKER_CONFIG || path.join(homedir(), '.docker'), 'config.json');
  const reading = Promise.resolve(file).then(readSmallText);
  const content = await (named ? reading : unlessMissing(reading)).catch((error: unknown) => {
    throw unreadable(`${file} cannot be read (${error instanceof RoostError ? error.message : systemCodeOf(error)})`);
  });
  if (!content?.trim()) return undefined;
  const parsed = parseJsonAs(authFileSchema, content);
  if (!parsed) throw unreadable(`${file} is not a valid Docker config.json`);
  return parsed;
}

async function lookUp(file: AuthFile, registry: string, serveraddress: string): Promise<Credentials | undefined> {
  const entryIn = <T>(table: Readonly<Record<string, T>>): T | undefined =>
    Object.entries(table).find(([key]) => registryOf(key) === registry)?.[1];
  const helper = entryIn(file.credHelpers) ?? file.credsStore;
  const helped = helper ? await askHelper(helper, serveraddress) : undefined;
  const login = entryIn(file.auths);
  if (helped || !login) return helped;
  const [username = login.username, password = login.password] =
    /^([^:]*):(.*)$/s.exec(Buffer.from(login.auth, 'base64').toString())?.slice(1) ?? [];
  if (login.identitytoken) return { identitytoken: login.identitytoken, serveraddress };
  return username ? { username, password, serveraddress } : undefined;
}

function askHelper(name: string, serveraddress: string): Promise<Credentials | undefined> {
  const program = `docker-credential-${name}`;
  return new Promise((resolve, reject) => {
    const helper = execFile(program, ['get'], { timeout: helperDeadlineMs, killSignal: 'SIGKILL' }, (error, stdout) => {
      const answer = error ? undefined : parseJsonAs(helperAnswerSchema, stdout);
      if (answer?.Username === '<token>') resolve({ identitytoken: answer.Secret, serveraddress });
      else if (answer?.Secret) resolve({ username: answer.Username, password: answer.Secret, serveraddress });
      else if (answer || stdout.includes('credentials not found')) resolve(undefined);
      else
        reject(unreadable(`${program} ${systemCodeOf(error) === 'ENOENT' ? "is not on the agent's PATH" : 'failed'}`));
    });
    // A helper that exits without reading is reported above.
    helper.stdin?.on('error', () => {}).end(serveraddress);
  });
}

/** `trim` also takes off a byte order mark. */
function parseJsonAs<T>(schema: v.GenericSchema<unknown, T>, json: string): T | undefined {
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), json.trim());
  return result.success ? result.output : undefined;
}

function unreadable(why: string): RoostError {
  return new RoostError(
    'invalid',
    `Cannot get this host's registry credentials: ${why}. Mend that, or set auth_soft_fail = true to pull without them.`,
  );
}
