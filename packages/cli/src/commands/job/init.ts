import { shellWord } from '@roost/shared/words';
import { defineCommand, exitCodes } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { print } from '../../terminal/output.ts';
import { writeExample } from '../../write-example.ts';

export const command = defineCommand({
  summary: 'Write an example job file',
  args: '[file]',
  flags: { short: toggle('leave out the comments') },
  examples: ['roost job init', 'roost job init -short web.nomad.hcl'],
  async run(flags, file = 'example.nomad.hcl'): Promise<number> {
    const content = flags.short ? example.replace(/^ *#.*\n/gm, '') : example;
    await writeExample(file, content, 'roost job init other.nomad.hcl');
    print([`Wrote ${file}. Run it: roost job run ${shellWord(file)}`]);
    return exitCodes.ok;
  },
});

const example = `job "example" {
  # A system job runs once on every node that fits it.
  type = "system"

  # Change the image below and run the file again to see a rollout.
  update {
    # This percentage of the nodes goes first. The rest wait for: roost deployment promote example
    canary           = 30
    max_parallel     = 1
    min_healthy_time = "5s"
    # A version that does not turn healthy is replaced by the last one that did.
    auto_revert      = true
  }

  group "hello" {
    task "hello" {
      driver = "docker"

      config {
        image   = "busybox:1.36"
        command = "sh"
        # Read this with: roost alloc logs -f -job example
        args    = ["-c", "trap exit TERM; while true; do echo Hello from $NODE; sleep 10 & wait; done"]
      }

      env {
        NODE = "\${node.unique.name}"
      }

      resources {
        cpu    = 50
        memory = 32
      }
    }
  }
}
`;
