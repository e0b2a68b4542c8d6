import type { Check, Service } from '@roost/shared/job';
import type { Block } from './block.ts';
import { isList } from './json-values.ts';
import { checkName, checkPortLabel, type PortLabels } from './names.ts';
import { checkRules, serviceRules } from './unused-fields.ts';
import { quote } from './wording.ts';

/** The group or task that declares a service. */
export interface Owner {
  readonly jobName: string;
  readonly groupName: string;
  readonly taskName?: string;
  readonly portLabels: PortLabels;
}

type HttpCheck = Extract<Check, { type: 'http' }>;
type CheckDefaults = Pick<Check, 'name' | 'port' | 'onUpdate'>;

const addressModes = ['auto', 'host', 'driver', 'alloc'] as const;
const onUpdateChoices = ['require_healthy', 'ignore_warnings', 'ignore'] as const;
const httpToken = /^[\w!#$%&'*+.^`|~-]+$/;

export function readServices(parent: Block, owner: Owner): Service[] {
  return parent.blocks('Services').map((block) => readService(block, owner));
}

function readService(block: Block, owner: Owner): Service {
  const name = readServiceName(block, owner);
  const port = readPortReference(block, owner);
  const onUpdate = block.oneOf('OnUpdate', onUpdateChoices) ?? 'require_healthy';
  const checks = block.blocks('Checks').flatMap((check, index) => {
    const defaultName = `service: "${name}" check${index === 0 ? '' : ` ${index + 1}`}`;
    return readCheck(check, owner, { name: defaultName, port, onUpdate }) ?? [];
  });
  const addressMode = block.oneOf('AddressMode', addressModes) ?? 'auto';
  block.notice('Name', 'Roost runs its checks, but does not register it anywhere yet.');
  block.finish(serviceRules(owner.taskName));
  return { name, port, addressMode, checks };
}

function readServiceName(block: Block, { jobName, groupName, taskName }: Owner): string {
  const base = [jobName, groupName, ...(taskName === undefined ? [] : [taskName])].join('-');
  const parts = new Map([
    ['${JOB}', jobName],
    ['${TASKGROUP}', groupName],
    ['${TASK}', taskName],
    ['${BASE}', base],
  ]);
  const given = block.text('Name');
  const name = given?.slice(0, 1024).replace(/\$\{[A-Z]+\}/g, (part) => parts.get(part) ?? part) ?? base;
  block.setTitle('service', name);
  if (name.length >= 1024 || !/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/i.test(name.replace(/\$\{[\w.-]+\}/g, 'x'))) {
    const hint = given === undefined ? "Set name: the default is made from the job's, group's and task's." : undefined;
    block.invalid('Name', 'must be a DNS label: up to 63 letters, digits and inner hyphens.', hint);
  }
  return name;
}

function readPortReference(block: Block, { portLabels }: Owner): string {
  const port = block.text('PortLabel') ?? '';
  if (port === '' || portLabels?.has(port)) return port;
  if (!/^\d+$/.test(port)) checkPortLabel(block, 'PortLabel', port, portLabels);
  else if (Number(port) < 1 || Number(port) > 65_535)
    block.expected('PortLabel', 'a label, or a number from 1 to 65535');
  return port;
}

function readCheck(block: Block, owner: Owner, defaults: CheckDefaults): Check | undefined {
  const givenName = block.text('Name');
  if (givenName !== undefined) {
    block.setTitle('check', givenName);
    checkName(block, 'Name', givenName);
  }
  const type = readCheckType(block);
  if (!type) return undefined;
  const basics = {
    name: givenName ?? defaults.name,
    port: readPortReference(block, owner),
    addressMode: block.oneOf('AddressMode', addressModes) ?? 'auto',
    intervalMs: readPeriodMs(block, 'Interval'),
    timeoutMs: readPeriodMs(block, 'Timeout'),
    onUpdate: block.oneOf('OnUpdate', onUpdateChoices) ?? defaults.onUpdate,
  };
  if (basics.port === '' && defaults.port === '') {
    block.invalid('PortLabel', 'is missing.', 'Set port on the check or on its service.');
  }
  const check: Check = type === 'tcp' ? { type, ...basics } : { type, ...basics, ...readRequest(block) };
  block.finish(checkRules(owner.taskName));
  return check;
}

function readCheckType(block: Block): Check['type'] | undefined {
  const type = block.text('Type')?.toLowerCase();
  if (type === 'http' || type === 'tcp') return type;
  if (type === 'script' || type === 'grpc') {
    return block.unsupported('Type', `${type} checks`, "Use an http or tcp check, or the image's HEALTHCHECK.");
  }
  return block.oneOf('Type', ['http', 'tcp']) ?? block.invalid('Type', 'is missing.', 'Use "http" or "tcp".');
}

function readPeriodMs(block: Block, key: string): number {
  const ms = block.durationMs(key) ?? 0;
  if (ms === 0) block.invalid(key, 'is missing.', 'Give a duration such as "5s".');
  else if (ms < 1000) block.expected(key, 'at least 1s');
  return ms;
}

function readRequest(block: Block): Omit<HttpCheck, keyof Extract<Check, { type: 'tcp' }>> {
  const method = block.text('Method') ?? 'GET';
  if (!httpToken.test(method)) block.expected('Method', 'an HTTP method such as "GET"');
  const path = block.text('Path') ?? '';
  if (path === '') block.invalid('Path', 'is missing.', 'An http check needs one, such as "/health".');
  else if (/^[a-z]+:\/\/|\p{Cc}/iu.test(path))
    block.expected('Path', 'a path such as "/health", with no scheme or host');
  return {
    protocol: block.oneOf('Protocol', ['http', 'https']) ?? 'http',
    method,
    path: /^(\/|\$\{)/.test(path) ? path : `/${path}`,
    headers: readHeaders(block),
    body: block.text('Body') ?? '',
    tlsSkipVerify: block.flag('TLSSkipVerify') ?? false,
    tlsServerName: block.text('TLSServerName') ?? '',
  };
}

function readHeaders(block: Block): HttpCheck['headers'] {
  const expectation = 'a map of lists of strings';
  const headers = block.entries('Header').map(([name, list]) => {
    const items = isList(list) ? list : (block.expected('Header', expectation) ?? []);
    const values = items.map((item) => block.asText('Header', item, expectation) ?? '');
    if (!httpToken.test(name)) block.invalid('Header', `cannot be named ${quote(name)}.`);
    if (values.some((value) => /[\r\n]/.test(value)))
      block.invalid('Header', `${quote(name)} cannot hold a line break.`);
    return { name, values };
  });
  return headers.sort((a, b) => (a.name < b.name ? -1 : 1));
}
