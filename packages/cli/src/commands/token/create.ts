import { parseDurationNs } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import { roles, type WireToken } from '@roost/shared/wire/token';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { aliased, choice, type Flag, repeated, text, toggle } from '../../flags.ts';
import { inform, print, printJson } from '../../terminal/output.ts';
import { tokenFields } from '../../views/tokens.ts';

/** In nanoseconds. */
const ttl: Flag<number> = {
  valueName: 'duration',
  help: 'let it expire after this long, such as 12h or 90d',
  parse(word, name): number {
    const lifeNs = parseDurationNs(word.replace(/^(\d+)d$/, (_, days) => `${days * 24}h`)) ?? 0;
    if (lifeNs > 0) return lifeNs;
    throw new RoostError('invalid', `${name} takes a duration such as 12h or 90d, not ${JSON.stringify(word)}.`);
  },
};

export const command = defineCommand({
  summary: 'Make a named token, and show it once',
  details: 'Only the token goes to standard output.',
  args: '<name>',
  flags: {
    role: choice('role', roles, 'what it may do'),
    ttl,
    json: toggle("print the API's answer as JSON"),
    ...serverFlags,
    namespace: aliased('n', repeated(text('name', 'a namespace in which it holds; without any, all'))),
  },
  examples: [
    'roost token create -role read-only wall',
    'roost token create -role deploy-only -namespace web -ttl 90d ci',
  ],
  async run(flags, Name): Promise<number> {
    if (!flags.role) {
      throw new RoostError('invalid', 'A token needs a role.', { hint: `Add -role, with one of ${roles.join(', ')}.` });
    }
    const api = await connect({ ...flags, namespace: undefined });
    const Namespaces = flags.namespace?.flatMap((each) => each.split(','));
    const order = { Name, Role: flags.role, Namespaces, ExpirationTTL: flags.ttl };
    const token = await api.put<WireToken>('/acl/token', order);
    if (flags.json) printJson(token);
    else {
      inform([...tokenFields(token), '', 'Keep this token now, since it cannot be shown again:']);
      print([token.SecretID]);
    }
    return exitCodes.ok;
  },
});
