import type { Task } from '@roost/shared/job';
import { addressModes, type Check, onUpdateChoices, type Probe, type Service } from '@roost/shared/service';
import { didYouMean } from '@roost/shared/suggest';
import { compareText } from '@roost/shared/text-order';
import { nonEmpty, nonEmptyMap, withoutUndefined } from '../../optional.ts';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { isList } from './json-values.ts';
import { checkName, checkPortLabel, type PortLabels } from './names.ts';
import { inOrder } from './order.ts';
import { checkRules, serviceRules } from './unused-fields.ts';

/** The group or task that declares a service. */
export interface Owner {
  readonly jobName: string;
  readonly groupName: string;
  readonly taskName?: string;
  readonly portLabels: PortLabels;
  /** The names of all the group's tasks. */
  readonly groupTasks: readonly string[];
}

type CheckRestart = NonNullable<Check['restart']>;
type HttpCheck = Extract<Check, { type: 'http' }>;
type ScriptCheck = Extract<Check, { type: 'script' }>;
interface CheckDefaults extends Pick<Check, 'name' | 'port' | 'onUpdate'> {
  /** A group's service may name the task for its script checks. */
  readonly groupService?: Block;
  readonly restart?: Partial<CheckRestart>;
}

const checkTypes = ['http', 'tcp', 'grpc', 'script'] as const;
const httpToken = /^[\w!#$%&'*+.^`|~-]+$/;

export function readServices(parent: Block, owner: Owner): Service[] {
  return parent.blocks('Services').map((block) => readService(block, owner));
}

export function readProbes(task: Block, owner: Owner): Task['probes'] {
  const probes = withoutUndefined({
    readiness: readProbe(task.optionalBlock('ReadinessProbe'), 'readiness', owner),
    liveness: readProbe(task.optionalBlock('LivenessProbe'), 'liveness', owner),
    startup: readProbe(task.optionalBlock('StartupProbe'), 'startup', owner),
  });
  return nonEmptyMap(probes);
}

function readProbe(block: Block | undefined, name: string, owner: Owner): Probe | undefined {
  if (!block) return undefined;
  const thresholds = {
    initialDelayMs: block.durationMs('InitialDelay') ?? 0,
    failureThreshold: block.integer('FailureThreshold', 1) ?? 3,
    successThreshold: block.integer('SuccessThreshold', 1) ?? 1,
  };
  const check = readCheck(block, owner, { name, port: '', onUpdate: 'require_healthy' });
  return check && { check, ...thresholds };
}

function readService(block: Block, owner: Owner): Service {
  const name = readServiceName(block, owner);
  const port = readPortReference(block, owner);
  const onUpdate = block.oneOf('OnUpdate', onUpdateChoices) ?? 'require_healthy';
  const groupService = owner.taskName === undefined ? block : undefined;
  const restart = readCheckRestart(block);
  const checks = block.blocks('Checks').flatMap((check, index) => {
    const defaultName = `service: "${name}" check${index === 0 ? '' : ` ${index + 1}`}`;
    return readCheck(check, owner, { name: defaultName, port, onUpdate, groupService, restart }) ?? [];
  });
  if (restart.limit && checks.length === 0)
    block.notice('CheckRestart', 'check_restart has no effect without a check.');
  const service = withoutUndefined<Service>({
    name,
    port,
    addressMode: readAddressMode(block),
    checks,
    provider: block.oneOf('Provider', ['consul', 'nomad']) === 'nomad' ? 'nomad' : undefined,
    address: block.text('Address'),
    tags: nonEmpty(block.texts('Tags')),
    meta: nonEmptyMap(block.textMap('Meta')),
    canaryTags: nonEmpty(block.texts('CanaryTags')),
    canaryMeta: nonEmptyMap(block.textMap('CanaryMeta')),
  });
  block.finish(serviceRules(owner.taskName));
  return service;
}

/** Only what the block sets, since a check's is merged over its service's. */
function readCheckRestart(parent: Block): Partial<CheckRestart> {
  const block = parent.block('CheckRestart');
  const values = withoutUndefined({
    limit: block.integer('Limit', 0) || undefined,
    graceMs: block.durationMs('Grace'),
    ignoresWarnings: block.flag('IgnoreWarnings') || undefined,
  });
  block.finish();
  return values;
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
  if (port === '' || portLabels.has(port)) return port;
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
  const restart = { limit: 0, graceMs: 1000, ignoresWarnings: false, ...defaults.restart, ...readCheckRestart(block) };
  const basics = {
    name: givenName ?? defaults.name,
    port: readPortReference(block, owner),
    addressMode: readAddressMode(block),
    intervalMs: readPeriodMs(block, 'Interval'),
    timeoutMs: readPeriodMs(block, 'Timeout'),
    onUpdate: block.oneOf('OnUpdate', onUpdateChoices) ?? defaults.onUpdate,
    restart: restart.limit > 0 ? restart : undefined,
    successThreshold: block.integer('SuccessBeforePassing', 0) || undefined,
    failureThreshold: block.integer('FailuresBeforeCritical', 0) || undefined,
  };
  if (type !== 'script' && basics.port === '' && defaults.port === '') {
    block.invalid('PortLabel', 'is missing.', 'Set port on the check or on its service.');
  }
  let check: Check = { type: 'tcp', ...basics };
  if (type === 'http') check = { type, ...basics, ...readRequest(block) };
  if (type === 'grpc') check = { type, ...basics, ...readGrpc(block) };
  if (type === 'script') check = { type, ...basics, ...readScript(block, owner, defaults) };
  block.finish(checkRules(owner.taskName));
  return withoutUndefined(check);
}

function readCheckType(block: Block): Check['type'] | undefined {
  const type = block.text('Type')?.toLowerCase();
  return (
    checkTypes.find((known) => known === type) ??
    block.oneOf('Type', checkTypes) ??
    block.invalid('Type', 'is missing.', 'Use "http", "tcp", "grpc" or "script".')
  );
}

function readGrpc(block: Block): Omit<Extract<Check, { type: 'grpc' }>, keyof Extract<Check, { type: 'tcp' }>> {
  return { service: block.text('GRPCService') ?? '', usesTls: block.flag('GRPCUseTLS') ?? false, ...readTls(block) };
}

function readTls(block: Block): Pick<HttpCheck, 'tlsSkipVerify' | 'tlsServerName'> {
  return { tlsSkipVerify: block.flag('TLSSkipVerify') ?? false, tlsServerName: block.text('TLSServerName') ?? '' };
}

function readScript(
  block: Block,
  owner: Owner,
  { groupService }: CheckDefaults,
): Pick<ScriptCheck, 'command' | 'args' | 'task'> {
  const command = block.requiredText('Command', 'Name the program to run.');
  const task = block.text('TaskName') ?? groupService?.text('TaskName');
  if (task === undefined && groupService) {
    block.invalid('TaskName', 'is missing.', "A script check of a group's service needs a task to run in.");
  } else if (task !== undefined && !owner.groupTasks.includes(task)) {
    block.invalid(
      'TaskName',
      `names ${quote(task)}, but the group has no such task.`,
      didYouMean(task, owner.groupTasks),
    );
  }
  return { command, args: block.texts('Args'), task };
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
    ...readTls(block),
    acceptsRedirects: block.flag('AcceptRedirects'),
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
  headers.sort((a, b) => compareText(a.name, b.name));
  return inOrder(headers, block.texts('HeaderOrder'), (header) => header.name);
}

function readAddressMode(block: Block): Service['addressMode'] {
  const mode = block.oneOf('AddressMode', [...addressModes, 'alloc_ipv6']) ?? 'auto';
  if (mode !== 'alloc_ipv6') return mode;
  block.notice('AddressMode', 'address_mode "alloc_ipv6" acts as "alloc": the shared network has only IPv4.');
  return 'alloc';
}
