import type { Port, Task } from '@roost/shared/job';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { readPorts, type StaticPorts } from './networks.ts';
import { taskNetworkRules } from './unused-fields.ts';

// Before Nomad 0.12 each task asked for its own ports, inside resources. Here they become ports of the group.

export function readTaskPorts(resources: Block, holders: StaticPorts): Port[] {
  const networks = resources.blocks('Networks');
  const ports = readPorts(networks, holders);
  for (const network of networks) network.finish(taskNetworkRules);
  return ports;
}

/** Adds the task's ports to the group's. Its container publishes them all, as in Nomad. */
export function adoptPorts(block: Block, task: Task, own: readonly Port[], groupPorts: Port[]): Task {
  let adopted = publishing(task, own);
  for (const port of own) {
    let label = port.label;
    while (groupPorts.some((other) => other.label === label)) label = `${task.name.replace(/\W/g, '_')}_${label}`;
    groupPorts.push({ ...port, label });
    if (label === port.label) continue;
    block.notice('Resources', `the group has another port ${quote(port.label)}, so this one is ${quote(label)}.`);
    adopted = relabelled(adopted, port.label, label);
  }
  return adopted;
}

function publishing(task: Task, own: readonly Port[]): Task {
  const { config } = task;
  if (config.driver !== 'docker') return task;
  const listed = [...(config.ports ?? []), ...(config.portMap ?? []).map(({ label }) => label)];
  const others = own.map(({ label }) => label).filter((label) => !listed.includes(label));
  return others.length > 0 ? { ...task, config: { ...config, ports: [...(config.ports ?? []), ...others] } } : task;
}

const prefixes = ['PORT', 'HOST_PORT', 'IP', 'HOST_IP', 'ADDR', 'HOST_ADDR'].map((part) => `NOMAD_${part}_`);

/** Whatever in the task names the port follows it, and its program still finds the old variables. */
function relabelled(task: Task, from: string, to: string): Task {
  const [oldSuffix, newSuffix] = [from, to].map((label) => label.replace(/\W/g, '_'));
  const variable = new RegExp(`(${prefixes.join('|')})${oldSuffix}\\b`, 'g');
  const renamed: Task = JSON.parse(JSON.stringify(task), (key, value: unknown) => {
    if (key === 'ports' && Array.isArray(value)) return value.map((label) => (label === from ? to : label));
    if (typeof value !== 'string') return value;
    return (key === 'port' || key === 'label') && value === from ? to : value;
  });
  const aliases = prefixes.map((prefix) => [prefix + oldSuffix, `\${${prefix}${newSuffix}}`]);
  const { config, services, probes } = renamed;
  const rewritten: Task = JSON.parse(
    JSON.stringify({ ...task, config, services, probes }).replace(variable, `$1${newSuffix}`),
  );
  return { ...rewritten, env: { ...Object.fromEntries(aliases), ...rewritten.env } };
}
