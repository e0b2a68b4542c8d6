// Stands in for the two classes through which the host updater touches a host.
import type { Entry } from '@roost/agent/host/updates/journal';
import type { Ending } from '@roost/agent/host/updates/shell';
import type { Host } from '../machines/host.ts';
import { hostAt } from './present.ts';

/** A content is its own checksum here, so no copies need keeping. */
export class RootFolder {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  async resolve(path: string): Promise<string> {
    return path;
  }

  async backUp(path: string): Promise<Entry> {
    const sha256 = hostAt(this.root).files.get(this.root + path);
    return sha256 === undefined
      ? { kind: 'absent', missingFolders: 0 }
      : { kind: 'file', sha256, mode: 0o644, uid: 0, gid: 0 };
  }

  async keep(content: Buffer): Promise<string> {
    return content.toString();
  }

  async keepOnly(): Promise<void> {}

  put(path: string, entry: Entry): Promise<void> {
    const host = hostAt(this.root);
    return host.slowly(20, () => {
      host.observer.onHostChange(host, `writes ${path}`);
      if (entry.kind === 'file') host.files.set(this.root + path, entry.sha256);
      else host.files.delete(this.root + path);
    });
  }
}

/** Knows the commands `true`, `false` and `reboot`. */
export class Shell {
  readonly #host: Host;

  constructor(root: string) {
    this.#host = hostAt(root);
  }

  run(script: string): Promise<Ending> {
    const host = this.#host;
    return host.slowly(script === 'reboot' ? 20 : 1500, () => {
      if (script === 'reboot') {
        host.observer.onHostChange(host, 'reboots');
        host.trace.outcome('rebooted for an update', host.name);
        host.boot.after(200, () => host.reboot(host.random.pick([5000, 15_000, 45_000])));
      }
      return { code: script === 'false' ? 1 : 0, output: '' };
    });
  }

  async outwaitOrphan(): Promise<void> {}
}
