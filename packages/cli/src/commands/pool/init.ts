import { shellWord } from '@roost/shared/words';
import { defineCommand, exitCodes } from '../../command.ts';
import { choice, toggle } from '../../flags.ts';
import { print } from '../../terminal/output.ts';
import { writeExample } from '../../write-example.ts';

export const command = defineCommand({
  summary: 'Write an example pool file',
  args: '[file]',
  flags: { out: choice('format', ['hcl', 'json'], "the file's form"), quiet: toggle('print nothing') },
  examples: ['roost pool init', 'roost pool init canary.hcl'],
  async run({ out = 'hcl', quiet }, file = `pool.nomad.${out}`): Promise<number> {
    await writeExample(file, examples[out], `roost pool init other.${out}`);
    if (!quiet) print([`Wrote ${file}. Apply it: roost pool apply ${shellWord(file)}`]);
    return exitCodes.ok;
  },
});

const hcl = `node_pool "canary" {
  description = "The hosts that get each update first"

  # Put a node in it: roost node label NODE ring=canary
  node_selector {
    labels = { ring = "canary" }
  }

  # It takes the default pool's host configs, as well as its own.
  configs_from = ["default"]

  # A number, or a percentage such as "25%".
  max_unavailable = 1

  # Without a window, nodes may start at any time.
  # window {
  #   days      = ["Sat", "Sun"]
  #   start     = "02:00"
  #   duration  = "3h"
  #   time_zone = "Europe/Berlin"
  # }
}

# What the hosts should have. Their agents need --allow host_updates.
# See what it would do first: roost pool plan -f THIS_FILE
# host_config "50-motd" {
#   pool = "canary"
#
#   file "/etc/motd" {
#     content = "Managed by Roost\\n"
#   }
# }
`;

/** Nomad's JSON form has no selector, so only agents that name this pool are in it. */
const json = `{
  "Name": "example",
  "Description": "The hosts whose agents run with --node-pool example",
  "Meta": { "environment": "prod" }
}
`;

const examples = { hcl, json };
