import { messageOf, systemCodeOf } from './errors.ts';

export interface DiskFault {
  /** A clause, such as "the disk is full". */
  readonly cause: string;
  /** A sentence. */
  readonly fix: string;
}

const faults: Readonly<Record<string, DiskFault>> = {
  ENOSPC: { cause: 'the disk is full', fix: 'Free some room on it.' },
  EDQUOT: { cause: "this user's disk quota is used up", fix: 'Free some room, or raise the quota.' },
  EFBIG: { cause: 'the file is at its size limit', fix: 'Raise the limit (ulimit -f, or LimitFSIZE).' },
  EROFS: {
    cause: 'the file system is read-only',
    fix: 'See why with dmesg, then repair it and mount it for writing, or replace the disk.',
  },
  EIO: { cause: 'the disk is failing', fix: 'See why with dmesg, and replace the disk.' },
};

/** Nothing for an error that is not the disk's fault. */
export function diskFaultOf(error: unknown): DiskFault | undefined {
  return faults[systemCodeOf(error) ?? ''];
}

/** The same, from the C library's words in another program's output. */
export function diskFaultIn(text: string): DiskFault | undefined {
  if (/no space left on device/i.test(text)) return faults.ENOSPC;
  if (/disk quota exceeded/i.test(text)) return faults.EDQUOT;
  if (/read-only file system/i.test(text)) return faults.EROFS;
  return /input\/output error/i.test(text) ? faults.EIO : undefined;
}

/** Why a file could not be used, as a clause. */
export function fileProblemOf(error: unknown): string {
  if (systemCodeOf(error) === 'EISDIR') return 'it is a folder, and should be a file';
  return diskFaultOf(error)?.cause ?? messageOf(error);
}
