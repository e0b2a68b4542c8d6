import { type Host, readHostFile, writeHostFile } from './host.ts';
import { assignmentOf } from './systemd-quoting.ts';

export type Variables = Readonly<Record<string, string | undefined>>;

export async function hasVariable(host: Host, file: string, name: string): Promise<boolean> {
  return (await linesOf(host, file)).some((line) => line.startsWith(`${name}=`));
}

/** Sets those that have a value. Other lines stay, such as an earlier token or the user's own variables. */
export async function setVariables(host: Host, file: string, variables: Variables): Promise<void> {
  let lines = await linesOf(host, file);
  for (const [name, value] of Object.entries(variables)) {
    if (value) lines = [...lines.filter((line) => !line.startsWith(`${name}=`)), assignmentOf(name, value)];
  }
  await writeHostFile(host, file, lines.map((line) => `${line}\n`).join(''), 0o600);
}

async function linesOf(host: Host, file: string): Promise<string[]> {
  const text = (await readHostFile(host, file))?.trim();
  return text ? text.split(/\r?\n/) : [];
}
