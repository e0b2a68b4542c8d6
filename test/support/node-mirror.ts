import { once } from 'node:events';
import http from 'node:http';
import { gzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { tarOf } from '../../packages/control/src/install/tar-writer.ts';
import { sha256Of } from '../../packages/shared/src/sha256.ts';

/** A small stand-in for a Node build's executable. It says that it was used, and hands over to the real one. */
export function standInNode(name: string) {
  return Buffer.from(`#!/bin/sh\n[ -z "$NODE_USED" ] || echo ${name} >"$NODE_USED"\nexec ${process.execPath} "$@"\n`);
}

/** Laid out like nodejs.org/dist, on loopback. A test may change `files`. */
export async function nodeMirror() {
  const files = new Map<string, Buffer>();
  const sums = ['arm64', 'x64'].map((arch) => {
    const top = `node-v24.1.0-linux-${arch}`;
    const archive = gzipSync(
      tarOf([
        { path: `${top}/bin/node`, content: standInNode(`official-${arch}`), isExecutable: true },
        { path: `${top}/LICENSE`, content: Buffer.from("Node's licence") },
        { path: `${top}/include/node.h`, content: Buffer.alloc(0) },
      ]),
    );
    files.set(`/latest-v24.x/${top}.tar.gz`, archive);
    return `${sha256Of(archive)}  ${top}.tar.gz\n${'0'.repeat(64)}  ${top}.tar.xz\n`;
  });
  files.set('/latest-v24.x/SHASUMS256.txt', Buffer.from(sums.join('')));
  const heard: string[] = [];
  const server = http.createServer(({ url, rawHeaders }, response) => {
    heard.push(`${url} ${rawHeaders}`);
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return {
    url: `http://127.0.0.1:${(server.address() as any).port}`,
    files,
    heard,
    /** Puts each architecture's archive in the other's place, so that only the checksum tells. */
    tamper() {
      const [arm, x64] = [...files];
      files.set(arm[0], x64[1]).set(x64[0], arm[1]);
    },
  };
}
