import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { diskFolders } from '../runner/folders.ts';
import { allocationFolderOf } from '../runner/task-paths.ts';
import { scratchFolder } from './scratch-folder.ts';

/** The folders of the task "web" on disk, and an empty one `outside` its allocation. */
export async function realFolders(dataDirName = 'data') {
  const [scratch, id] = [scratchFolder(), randomUUID()];
  const disk = diskFolders(path.join(scratch, dataDirName));
  await disk.make(id, [{ task: 'web', hostUser: undefined }]);
  const [folders, outside] = [disk.locate(id, 'web'), path.join(scratch, 'outside')];
  mkdirSync(outside);
  return { folders, root: allocationFolderOf(folders), outside };
}

/** Gives the origin of a server on loopback that lasts as long as the test. */
export async function serveHttp(handler: http.RequestListener) {
  const server = http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
