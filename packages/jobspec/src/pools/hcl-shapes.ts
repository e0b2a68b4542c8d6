/** What a block may hold. */
export interface Shape {
  readonly isNamed?: boolean;
  readonly isRepeatable?: boolean;
  /** What is inside it goes unread. */
  readonly isOpaque?: boolean;
  readonly attributes?: readonly string[];
  /** Maps of text, which may be written as an attribute or as a block. */
  readonly maps?: readonly string[];
  readonly blocks?: Readonly<Record<string, Shape>>;
}

const named = { isNamed: true, isRepeatable: true };
const command: Shape = { attributes: ['command', 'timeout'] };
const selector: Shape = {
  maps: ['labels'],
  blocks: { expression: { isRepeatable: true, attributes: ['key', 'operator', 'values'] } },
};

const nodePool: Shape = {
  ...named,
  attributes: [
    'description',
    'configs_from',
    'parent',
    'max_unavailable',
    'paused',
    'after',
    'soak',
    'allow_downtime',
    'step_timeout',
    'node_identity_ttl',
  ],
  maps: ['meta'],
  blocks: {
    node_selector: selector,
    config_selector: selector,
    window: { isRepeatable: true, attributes: ['days', 'start', 'cron', 'duration', 'time_zone'] },
    scheduler_config: { isOpaque: true },
  },
};

const hostConfig: Shape = {
  ...named,
  attributes: ['pool', 'reboot'],
  maps: ['labels'],
  blocks: {
    file: { ...named, attributes: ['content', 'content_base64', 'mode', 'user', 'group'] },
    unit: {
      ...named,
      attributes: ['content', 'enabled', 'masked', 'restart'],
      blocks: { drop_in: { ...named, attributes: ['content'] } },
    },
    update: command,
    verify: command,
  },
};

export const fileShape: Shape = { blocks: { node_pool: nodePool, host_config: hostConfig } };
