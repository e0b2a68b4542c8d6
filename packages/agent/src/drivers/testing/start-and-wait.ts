// Stands in for an agent that a test will kill: starts one raw_exec task, says so, and stays.
import { systemClock } from '@roost/shared/clock';
import { createLogger } from '@roost/shared/log';
import { RawExecDriver } from '../raw-exec/raw-exec-driver.ts';

const [stateDir = '', launch = ''] = process.argv.slice(2);
const driver = new RawExecDriver({ stateDir, clock: systemClock, log: createLogger('test', 'silent') });
await driver.open({ onTaskChange() {}, onFingerprintChange() {} });
await driver.start(JSON.parse(launch), new AbortController().signal);
console.log('started');
