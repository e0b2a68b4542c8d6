import { commands, shortcuts } from '@roost/cli/catalog';
import { flagNameOf } from '@roost/cli/flags';
import { routes } from '@roost/control/api/routes/table';

/** One line for each command, flag, shortcut and route that a program may rely on. */
export async function listInterface(): Promise<string[]> {
  const lines = routes.map(({ method, path }) => `${method} ${path}`);
  for (const [short, long] of shortcuts) lines.push(`roost ${short} = ${long}`);
  for (const [name, load] of commands) {
    lines.push(`roost ${name}`);
    for (const [key, { alias, valueName }] of Object.entries((await load()).command.flags)) {
      for (const flag of [flagNameOf(key), ...(alias ? [alias] : [])])
        lines.push(`roost ${name} -${flag}${valueName ? ' VALUE' : ''}`);
    }
  }
  return [...new Set(lines)].sort();
}
