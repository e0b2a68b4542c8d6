import { exitCodes } from './command.ts';
import { runProgram } from './program.ts';
import { tolerateBrokenPipes } from './terminal/output.ts';

/** The bundle's executable calls this. */
export async function run(): Promise<void> {
  tolerateBrokenPipes();
  // This stands if the command is left waiting for something that can no longer happen.
  process.exitCode = exitCodes.failed;
  process.exitCode = await runProgram(process.argv.slice(2));
}
