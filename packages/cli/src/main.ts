#!/usr/bin/env node
import { runProgram } from './program.ts';
import { tolerateBrokenPipes } from './terminal/output.ts';

tolerateBrokenPipes();
process.exitCode = await runProgram(process.argv.slice(2));
