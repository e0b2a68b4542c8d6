import { defineCommand, exitCodes } from '../command.ts';
import { scripts, shells } from '../completion/scripts.ts';
import { choice } from '../flags.ts';

export const command = defineCommand({
  summary: 'Print a script that makes Tab complete commands, flags and names',
  details:
    'Save it where your shell looks, and open a new shell. The script holds no commands, so it outlasts upgrades.',
  args: '<bash|zsh|fish>',
  flags: {},
  examples: [
    'roost completion bash >> ~/.bashrc',
    'roost completion zsh >> ~/.zshrc',
    'roost completion fish > ~/.config/fish/completions/roost.fish',
  ],
  async run(_, shell): Promise<number> {
    process.stdout.write(scripts[choice('shell', shells, '').parse(shell, '"roost completion"', undefined)]);
    return exitCodes.ok;
  },
});
