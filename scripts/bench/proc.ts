import { readFileSync } from 'node:fs';
import { statFieldsOf } from '@roost/agent/drivers/process-table';

/** A line such as `RssAnon: 1024 kB` in one of a process's files under /proc. */
export function counterOf(pid: number, file: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/${file}`, 'utf8'))?.[1]);
}

/** User and system time of all its threads, to the kernel's tick of 10 ms. */
export function cpuSecondsOf(pid: number, { includesEndedChildren = false } = {}): number {
  const ticks = statFieldsOf(readFileSync(`/proc/${pid}/stat`, 'utf8')).slice(11, includesEndedChildren ? 15 : 13);
  return ticks.reduce((sum, each) => sum + Number(each), 0) / 100;
}

export function childrenOf(pid: number): number[] {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
}
