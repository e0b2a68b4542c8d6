import { rm } from 'node:fs/promises';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { shellWord } from '@roost/shared/words';
import { killOwnTasks } from '../drivers/raw-exec/own-tasks.ts';
import { openIdentity } from '../state/identity.ts';
import { CopyFound } from './copy-found.ts';

interface Life {
  readonly nodeId: string;
  readonly connected: Promise<void>;
  readonly failed: Promise<never>;
  close(options?: { readonly stopTasks?: boolean }): Promise<void>;
}

/** What a copy has inherited about the other node's work. Volumes and folders are not among it. */
const inherited = ['state.json', 'lookups.json', 'raw_exec'];

/**
 * Runs an agent. If a server finds it to be a copy of another, it gives up that one's work and identity, and starts
 * over as a node of its own.
 */
export async function outliveCopy(
  dataDir: string,
  hasToken: boolean,
  log: Logger,
  start: () => Promise<Life>,
): Promise<Life> {
  const begin = async (): Promise<Life> => {
    const { copyOf } = (await openIdentity(dataDir)).current();
    if (copyOf?.mustJoin && !hasToken) throw needsToken(dataDir, copyOf.name);
    return start();
  };
  const startOver = async (old: Life, { nodeName, isSameHost }: CopyFound): Promise<Life> => {
    log.warn(`This data directory is a copy of that of the node "${nodeName}", which is running; giving up its work`);
    // On the original's own host, what this agent has adopted is the original's and no second copy.
    await old.close({ stopTasks: !isSameHost });
    await killOwnTasks(path.join(dataDir, 'raw_exec'));
    for (const name of inherited) await rm(path.join(dataDir, name), { recursive: true, force: true, maxRetries: 3 });
    await (await openIdentity(dataDir)).renounce(nodeName);
    return begin();
  };

  let life = await begin();
  let current: Promise<Life | undefined> = Promise.resolve(life);
  let isClosing = false;
  let onConnected = (): void => {};
  const connected = new Promise<void>((resolve) => {
    onConnected = resolve;
  });
  const watch = async (): Promise<never> => {
    for (;;) {
      void life.connected.then(onConnected);
      const error: unknown = await life.failed.catch((reason: unknown) => reason);
      if (isClosing || !(error instanceof CopyFound)) throw error;
      const next = startOver(life, error);
      current = next.catch(() => undefined);
      life = await next;
    }
  };
  const failed = watch();
  // The caller may not be listening yet, and an unhandled rejection would end the process.
  failed.catch(() => {});
  return {
    nodeId: life.nodeId,
    connected,
    failed,
    async close(options): Promise<void> {
      isClosing = true;
      await (await current)?.close(options);
    },
  };
}

function needsToken(dataDir: string, name: string): RoostError {
  const message = `This data directory is a copy of that of the node "${name}", which keeps its identity and its work.`;
  return new RoostError('conflict', message, {
    hint: `To join as a new node, add the server's agent.token once: roost agent --data-dir ${shellWord(dataDir)} --token TOKEN`,
  });
}
