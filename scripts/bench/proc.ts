import { readFileSync } from 'node:fs';

/** A line such as `RssAnon: 1024 kB` in one of a process's files under /proc. */
export function counterOf(pid: string | number, file: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/${file}`, 'utf8'))?.[1]);
}

/** User and system time of all its threads, to the kernel's tick of 10 ms. */
export function cpuSecondsOf(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ').slice(11, 13) ?? [];
  return (Number(user) + Number(system)) / 100;
}
