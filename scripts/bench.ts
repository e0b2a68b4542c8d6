import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { bundleTool } from './bundle.ts';

// Bundled as the product is, so that the figures are the product's and not a development loader's.
const program = await bundleTool(path.resolve('node_modules/.cache/roost-bench'), 'scripts/bench/main.ts');
process.exitCode = spawnSync(process.execPath, [program, ...process.argv.slice(2)], { stdio: 'inherit' }).status ?? 1;
