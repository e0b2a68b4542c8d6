import os from 'node:os';
import { benchmarkCliCall } from './cli-call.ts';
import { benchmarkFailover } from './failover.ts';
import { benchmarkIdleBytes } from './idle-bytes.ts';
import { benchmarkKills } from './kills.ts';
import { readerCommand, serveAsReader } from './scale/reader.ts';
import { benchmarkScale } from './scale/scale.ts';
import { benchmarkServices } from './services.ts';
import { soak } from './soak/soak.ts';
import { benchmarkSystemJobs } from './system-jobs.ts';
import { benchmarkUi } from './ui.ts';

const benchmarks: Readonly<Record<string, () => Promise<void>>> = {
  system: benchmarkSystemJobs,
  services: benchmarkServices,
  failover: benchmarkFailover,
  ui: benchmarkUi,
  cli: benchmarkCliCall,
};
/** These take long, so each runs only when it is named, and takes the words after its name. */
const longRuns: Readonly<Record<string, (...args: string[]) => Promise<void>>> = {
  soak,
  kills: benchmarkKills,
  scale: benchmarkScale,
  'idle-bytes': benchmarkIdleBytes,
};
const words = process.argv.slice(2);
const longRun = longRuns[words[0] ?? ''];

console.log(`Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}`);
if (words[0] === readerCommand) serveAsReader();
else if (longRun) await longRun(...words.slice(1));
else {
  for (const name of words.length > 0 ? words : Object.keys(benchmarks)) {
    const benchmark = benchmarks[name];
    const choices = `${Object.keys(benchmarks).join(', ')}; or, each by itself, ${Object.keys(longRuns).join(', ')}`;
    if (!benchmark) throw new Error(`There is no benchmark "${name}". Choose from: ${choices}`);
    console.log(`\n${name}`);
    await benchmark();
  }
}
