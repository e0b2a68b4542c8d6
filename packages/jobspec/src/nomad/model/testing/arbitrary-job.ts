import { isBatch, isSystem } from '@roost/shared/job';
import fc from 'fast-check';
import { defaultUpdate } from '../defaults.ts';

const pick = fc.constantFrom;
const record = (required, optional = {}) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required), noNullPrototype: true });
const some = (item) => fc.array(item, { minLength: 1, maxLength: 2 });
const any = (item) => fc.array(item, { maxLength: 2 });
const between = (min, max) => fc.integer({ min, max });
const word = pick('a', '__proto__', 'constructor', 'a.b/c');
const text = pick('x', '${HOME} $${a} %{b}', '$(A) "q"\n', 'ü');
const textOrNone = fc.oneof(text, pick(''));
const map = any(fc.tuple(word, textOrNone)).map(Object.fromEntries);
const ms = between(0, 1e10);
const flag = fc.boolean();
const quantity = (min) => record({ amount: between(min, 100), unit: pick('count', 'percent') });

const comparison = { attribute: pick('${meta.a}'), operator: pick('=', '!='), value: textOrNone };
const affinities = some(record({ ...comparison, weight: pick(-100, 1, 50) }));
const targets = fc.subarray([
  { value: 'a', percent: 70 },
  { value: '*', percent: 0 },
]);
const spreads = some(record({ attribute: text, weight: between(1, 100), targets }));

const checkBasics = {
  name: word,
  port: pick('http', '8080'),
  addressMode: pick('auto', 'host', 'driver', 'alloc'),
  intervalMs: between(1000, 1e6),
  timeoutMs: between(1000, 1e6),
  onUpdate: pick('require_healthy', 'ignore'),
};
const script = { ...checkBasics, type: pick('script'), port: pick(''), command: text, args: any(textOrNone) };
const request = {
  type: pick('http'),
  protocol: pick('http', 'https'),
  method: pick('GET', 'HEAD'),
  path: pick('/', '/a?b=${c}'),
  headers: fc.shuffledSubarray([
    { name: 'A', values: ['1', ''] },
    { name: 'b', values: ['2'] },
  ]),
  body: textOrNone,
  tlsSkipVerify: flag,
  tlsServerName: textOrNone,
};
const checkWith = (scriptCheck) =>
  fc.oneof(
    scriptCheck,
    record({ ...checkBasics, type: pick('tcp') }),
    record({ ...checkBasics, ...request }, { acceptsRedirects: flag }),
  );
const taskCheck = checkWith(record(script, { task: pick('t0') }));
const servicesWith = (check) =>
  any(record({ name: pick('web'), port: pick('', 'http'), addressMode: checkBasics.addressMode, checks: any(check) }));
const probe = record({
  check: taskCheck,
  initialDelayMs: ms,
  failureThreshold: between(1, 9),
  successThreshold: between(1, 9),
});

const envSource = fc.oneof(
  record({ kind: pick('value', 'runtime'), name: word, value: textOrNone }),
  record({ kind: pick('item'), name: word, path: word, key: word, isOptional: flag }),
  record({ kind: pick('items'), prefix: pick('', 'A_'), path: word, isOptional: flag }),
  record({ kind: pick('frontends') }),
);
const yes = pick(true);
const owner = pick(0, 1000);
const mode = pick(0, 0o400, 0o644, 0o755, 0o4755);
const filledMap = some(fc.tuple(word, textOrNone)).map(Object.fromEntries);
const driver = record({ name: pick('local', 'bridge'), options: map });
const fragment = pick(
  '\n',
  '\n',
  '\r\n',
  '  ',
  '\t',
  'EOT',
  'a',
  '$',
  '%',
  '{',
  '${node.class}',
  '\\',
  '"',
  '\uFEFF',
  'e\u0301',
  '\u2028',
);
const content = fc.oneof(
  fc.array(fragment).map((parts) => parts.join('')),
  fc.uint8Array({ maxLength: 99, size: 'max' }),
);
const files = some(
  record(
    { path: word, mode },
    { contentBase64: content.map((each) => Buffer.from(each).toString('base64')), uid: owner, gid: owner },
  ),
).map((all) => all.map((file, index) => ({ ...file, path: `local/${index}/${file.path}` })));
const items = fc.subarray(
  [
    { key: 'a', path: 'a' },
    { key: 'a', path: 'b/c', mode: 0 },
  ],
  { minLength: 1 },
);
const variableFiles = some(
  record({ variable: word, folder: word, mode, isOptional: flag }, { items, uid: owner, gid: owner }),
);
const network = record(
  { name: word, aliases: any(text) },
  {
    mustExist: yes,
    driver,
    isInternal: yes,
    hasIpv6: yes,
    subnets: some(
      record({ cidr: pick('10.0.0.0/8', 'fd00::/64') }, { gateway: pick('10.0.0.1'), range: pick('10.1.0.0/16') }),
    ),
    ipv4Address: pick('10.0.0.2'),
    ipv6Address: pick('fd00::2'),
  },
);
const wait = between(1, 1e7);
const healthcheck = record(
  { retries: between(1, 9) },
  {
    test: text.map((line) => ['CMD-SHELL', line]),
    intervalMs: wait,
    timeoutMs: wait,
    startPeriodMs: wait,
    startIntervalMs: wait,
  },
);
const mount = fc.oneof(
  record(
    { type: pick('folder'), source: pick('a_b'), target: pick('/c'), isReadOnly: flag },
    { subPath: word, ownerGid: owner },
  ),
  record(
    { type: pick('volume'), source: word, target: pick('/d'), isReadOnly: flag },
    { mustExist: yes, mode, subPath: word, driver, labels: filledMap },
  ),
  record(
    { type: pick('bind'), source: word, target: pick('/e'), isReadOnly: flag },
    { creates: pick('file', 'folder') },
  ),
  record({ type: pick('volume', 'bind'), source: word, target: pick('/a'), isReadOnly: flag }),
  record({ type: pick('volume', 'tmpfs'), source: pick(''), target: pick('/b'), isReadOnly: flag }),
);
const config = record(
  { driver: pick('docker'), image: pick('busybox:1.37') },
  {
    command: text,
    args: some(textOrNone),
    mounts: some(mount),
    cpuLimitMillicores: between(1, 64_000),
    hasNoMemoryLimit: yes,
    labels: filledMap,
    containerName: pick('db'),
    domainName: word,
    networks: fc.uniqueArray(network, { minLength: 1, maxLength: 2, selector: ({ name }) => name }),
    healthcheck,
    isPlain: yes,
  },
);
const restart = fc.oneof(
  record({
    attempts: between(1, 3),
    intervalMs: pick(60_000),
    delayMs: between(0, 20_000),
    mode: pick('fail', 'delay'),
  }),
  record({
    attempts: between(0, 1e6),
    intervalMs: ms,
    delayMs: between(0, 10_000),
    mode: pick('delay'),
    maxDelayMs: between(10_000, 1e6),
  }),
);
const lifecycle = fc.oneof(
  record({ hook: pick('prestart'), isSidecar: flag }, { order: between(0, 3) }),
  record({ hook: pick('poststart', 'poststop'), isSidecar: flag }),
);

const taskOf = (type) =>
  record(
    {
      config,
      env: map,
      meta: map,
      constraints: any(record(comparison)),
      resources: record({ cpuMhz: between(1, 1e5), memoryMiB: between(10, 1e5) }),
      restart,
      killTimeoutMs: ms,
      logs: record({ isEnabled: flag, maxFiles: between(1, 9), maxFileSizeMiB: between(1, 9) }),
      services: servicesWith(taskCheck),
    },
    {
      ...(type !== 'system' && { affinities }),
      lifecycle,
      files,
      variableFiles,
      shutdownDelayMs: between(1, 1e6),
      payloadFile: word,
      envSources: any(envSource),
      expansion: pick('references', 'none'),
      probes: fc.oneof(record({ readiness: probe }, { liveness: probe }), record({ startup: probe })),
    },
  );

function updateOf(type) {
  if (isBatch(type)) return pick(defaultUpdate(type));
  const times = record(
    { minHealthyTimeMs: pick(0, 999), healthyDeadlineMs: pick(1000, 600_000), progressDeadlineMs: pick(0, 600_000) },
    { sharesVolumes: flag },
  );
  const service = [
    record({ maxSurge: quantity(1) }, { maxUnavailable: quantity(0), recreates: flag }),
    record({ maxSurge: quantity(0), maxUnavailable: quantity(1) }),
  ];
  const pace = fc.oneof(
    record({ canary: between(0, 100) }, { maxUnavailable: quantity(1) }),
    ...(type === 'service' ? service : []),
  );
  return fc.tuple(times, pace).map((parts) => Object.assign(defaultUpdate(type), ...parts));
}

const delays = {
  delayMs: between(5000, 60_000),
  delayFunction: pick('constant', 'exponential', 'fibonacci'),
  maxDelayMs: between(60_000, 1e6),
};
const reschedule = fc.oneof(
  record({ ...delays, isUnlimited: flag, attempts: pick(0), intervalMs: ms }),
  record({ ...delays, isUnlimited: pick(false), attempts: between(1, 9), intervalMs: between(1e6, 1e9) }),
);
const migrate = record({
  maxParallel: between(0, 9),
  healthCheck: pick('checks', 'task_states'),
  minHealthyTimeMs: between(0, 1000),
  healthyDeadlineMs: between(1000, 1e6),
});

function disconnectOf(type) {
  const basics = {
    replaces: flag,
    reconcile: pick('best_score', 'keep_original', 'keep_replacement', 'longest_running'),
  };
  const stopping = record({ ...basics, lostAfterMs: pick(0), stopOnAgentAfterMs: between(1, 1e6) });
  return fc.oneof(record({ ...basics, lostAfterMs: ms }), ...(isSystem(type) ? [] : [stopping]));
}

const named = (prefix) => (parts) => parts.map((part, index) => ({ ...part, name: `${prefix}${index}` }));
const withLeader = ([tasks, hasLeader]) => (hasLeader ? tasks.with(0, { ...tasks[0], isLeader: true }) : tasks);

const ports = [
  { label: 'dns', static: 53, protocol: 'udp' },
  { label: 'dns_tcp', static: 53, protocol: 'tcp', address: '0.0.0.0' },
  { label: 'a' },
  { label: 'http', to: 80 },
];

const dependency = record({ group: pick('g0'), condition: pick('started', 'healthy', 'completed'), isOptional: flag });
const withStartOrder =
  (type) =>
  ([[first, second], after]) => {
    if (!second || !after) return second ? [first, second] : [first];
    const ends = after.condition === 'completed' && !isBatch(type);
    return [ends ? { ...first, mayComplete: true } : first, { ...second, startsAfter: [after] }];
  };

const groupOf = (type) =>
  record(
    {
      count: between(0, isSystem(type) ? 1 : 50_000),
      meta: map,
      constraints: any(record(comparison)),
      update: updateOf(type),
      ports: fc.shuffledSubarray(ports, { minLength: ports.length }),
      services: servicesWith(checkWith(record({ ...script, task: pick('t0') }))),
      tasks: fc.tuple(some(taskOf(type)).map(named('t')), flag).map(withLeader),
      ...(!isSystem(type) && { reschedule }),
      ...(type === 'service' && { migrate }),
    },
    {
      ...(type !== 'system' && { affinities, spreads }),
      disconnect: disconnectOf(type),
      networkMode: pick('bridge', 'none'),
      hasStickyDisk: pick(true),
      shutdownDelayMs: ms,
      ...(!isSystem(type) && {
        anchors: record({ name: word, volumes: any(pick('data', '/mnt/My Films')) }).map((anchor) => [anchor]),
      }),
      labels: map,
      rolloutKey: textOrNone,
    },
  );

const patterns = {
  periodic: record({
    isEnabled: flag,
    crons: some(pick('@daily', '*/5 * * * * *')),
    timeZone: pick('UTC', 'Europe/Berlin'),
    prohibitsOverlap: flag,
  }),
  parameterized: record({
    payload: pick('optional', 'required', 'forbidden'),
    requiredMeta: any(word),
    optionalMeta: any(text),
  }),
};

/** Valid jobs of every type. As in the model, a field that Nomad cannot tell from its zero is absent instead. */
export const arbitraryJob = pick('service', 'system', 'batch', 'sysbatch').chain((type) =>
  record(
    {
      namespace: pick('default', 'edge'),
      id: pick('a', 'a/dispatch-1-b', 'a/periodic-1'),
      name: word,
      type: pick(type),
      priority: between(1, 100),
      datacenters: some(word),
      nodePool: pick('default', 'all'),
      meta: map,
      constraints: any(record(comparison)),
      groups: fc.tuple(some(groupOf(type)).map(named('g')), fc.option(dependency)).map(withStartOrder(type)),
      keptFields: pick([]),
    },
    {
      ...(type !== 'system' && { affinities, spreads }),
      ...(isBatch(type) && patterns),
      idempotencyToken: word,
      parentId: pick('a'),
      payloadBase64: fc.base64String({ minLength: 4 }),
      revisionHistoryLimit: between(0, 99),
    },
  ),
);
