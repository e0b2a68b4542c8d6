import type { Reaction, Template } from '@roost/shared/task-files';
import { inspectTemplate } from '@roost/shared/template/inspect';
import { TemplateError } from '@roost/shared/template/template-error';
import { nonEmpty, withoutUndefined } from '../../optional.ts';
import type { Block } from './block.ts';
import { readSignal } from './signals.ts';
import { pathInAllocation, readTaskPath } from './task-paths.ts';
import { kept, templateRules } from './unused-fields.ts';

export function readTemplates(task: Block): Template[] | undefined {
  const destinations = new Set<string>();
  return nonEmpty(task.blocks('Templates').map((block) => readTemplate(block, destinations)));
}

function readTemplate(block: Block, destinations: Set<string>): Template {
  const destination = readDestination(block, destinations);
  const template = withoutUndefined({
    ...readContent(block),
    destination,
    isEnv: block.flag('Envvars') ?? false,
    mode: readPermissions(block) ?? 0o644,
    uid: readOwner(block, 'Uid'),
    gid: readOwner(block, 'Gid'),
    leftDelimiter: block.text('LeftDelim') ?? '{{',
    rightDelimiter: block.text('RightDelim') ?? '}}',
    failsOnMissingKey: block.flag('ErrMissingKey') ?? false,
    isOnce: block.flag('Once') ?? false,
    reaction: readReaction(block),
    splayMs: block.durationMs('Splay') ?? 5000,
    wait: readWait(block.block('Wait')),
  });
  if (template.isEnv && template.reaction.mode === 'signal') {
    block.notice('ChangeMode', 'a signal cannot change the environment of a running task. Use change_mode "restart".');
  }
  checkText(block, template);
  block.finish(templateRules);
  return template;
}

/** A template in a file of its own is first seen by the agent. */
function checkText(block: Block, { text, leftDelimiter: left, rightDelimiter: right }: Template): void {
  if (text === undefined) return;
  try {
    for (const { name, line, needs, hint } of inspectTemplate(text, { left, right }).absent) {
      const message = `Roost does not support the function "${name}", which needs ${needs}.`;
      block.reportLine('unsupported', 'EmbeddedTmpl', line, message, hint);
    }
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    block.reportLine('invalid', 'EmbeddedTmpl', error.line, error.reason, error.hint);
  }
}

function readDestination(block: Block, taken: Set<string>): string {
  const destination = readTaskPath(block, 'DestPath');
  if (destination === undefined) {
    return block.invalid('DestPath', 'is missing.', 'Name the file to write, such as "local/app.conf".') ?? '';
  }
  block.setTitle('template', destination);
  const file = pathInAllocation(destination);
  if (taken.has(file)) block.invalid('DestPath', 'is also that of an earlier template.', 'Give each its own file.');
  taken.add(file);
  return destination;
}

function readContent(block: Block): Pick<Template, 'text' | 'sourcePath'> {
  const text = block.text('EmbeddedTmpl');
  const sourcePath = readTaskPath(block, 'SourcePath');
  if (text !== undefined && sourcePath !== undefined) {
    block.invalid('SourcePath', 'cannot go with data.', 'Remove one of them.');
  }
  if (text === undefined && sourcePath === undefined) {
    block.invalid('EmbeddedTmpl', 'is missing.', 'Give the text in data, or the file that holds it in source.');
  }
  if (sourcePath !== undefined && /^\/(?!(local|secrets|alloc)\/)/.test(sourcePath)) {
    block.notice('SourcePath', "source is looked for in the task's folder, never on the host. Put the text in data.");
  }
  return { text, sourcePath };
}

export function readPermissions(block: Block, key = 'Perms'): number | undefined {
  const digits = block.text(key);
  if (digits === undefined) return undefined;
  if (/^0*[0-7]{1,4}$/.test(digits)) return Number.parseInt(digits, 8);
  return block.expected(key, 'in octal, such as "644"');
}

/** Nomad writes -1 for none. */
export function readOwner(block: Block, key: string): number | undefined {
  const id = block.integer(key, -1, 2 ** 32 - 2);
  return id === -1 ? undefined : id;
}

function readReaction(block: Block): Reaction {
  const mode = block.oneOf('ChangeMode', ['restart', 'noop', 'signal', 'script']) ?? 'restart';
  if (mode !== 'script') block.applyRule('ChangeScript', kept('change_mode is not "script"'));
  if (mode !== 'signal') block.applyRule('ChangeSignal', kept('change_mode is not "signal"'));
  if (mode === 'signal') {
    const hint = 'Name the one to send, such as "SIGHUP".';
    const signal = readSignal(block, 'ChangeSignal') ?? block.invalid('ChangeSignal', 'is missing.', hint);
    return { mode, signal: signal ?? '' };
  }
  if (mode !== 'script') return { mode };
  const script = block.block('ChangeScript');
  const reaction = {
    mode,
    command: script.requiredText('Command', 'Name the program to run.'),
    args: script.texts('Args'),
    timeoutMs: script.durationMs('Timeout') || 5000,
    failsOnError: script.flag('FailOnError') ?? false,
  };
  script.finish();
  return reaction;
}

function readWait(block: Block): Template['wait'] {
  const [min, max] = [block.durationMs('Min'), block.durationMs('Max')];
  block.finish();
  if (min === undefined && max === undefined) return undefined;
  const minMs = min ?? 0;
  const maxMs = max ?? 4 * minMs;
  return maxMs < minMs ? block.expected('Max', 'at least min') : { minMs, maxMs };
}
