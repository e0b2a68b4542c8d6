import path from 'node:path';
import { bundle } from './bundle.ts';
import { writeNotices } from './notices.ts';

const outDir = path.resolve(process.argv[2] ?? 'dist');
await bundle(outDir);
await writeNotices(outDir);
