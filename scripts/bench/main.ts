import os from 'node:os';
import { benchmarkFailover } from './failover.ts';
import { benchmarkServices } from './services.ts';
import { benchmarkSystemJobs } from './system-jobs.ts';
import { benchmarkUi } from './ui.ts';

const benchmarks: Readonly<Record<string, () => Promise<void>>> = {
  system: benchmarkSystemJobs,
  services: benchmarkServices,
  failover: benchmarkFailover,
  ui: benchmarkUi,
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);

console.log(`Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}`);
for (const name of names) {
  const benchmark = benchmarks[name];
  if (!benchmark)
    throw new Error(`There is no benchmark "${name}". Choose from: ${Object.keys(benchmarks).join(', ')}`);
  console.log(`\n${name}`);
  await benchmark();
}
