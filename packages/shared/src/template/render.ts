import { createHmac } from 'node:crypto';
import type { CompiledTemplate } from './compile.ts';
import type { Context, Sources } from './context.ts';
import { Executor } from './executor.ts';
import { library } from './functions/library.ts';
import { newScratch } from './functions/maps.ts';
import { Holdings } from './holdings.ts';
import { kvPathOf } from './kv.ts';
import { parseTemplate } from './parser.ts';
import { Fault, limits, TemplateError } from './template-error.ts';

export type Rendering =
  | { readonly kind: 'rendered'; readonly text: string }
  /** `what` completes "waiting for". */
  | { readonly kind: 'waiting'; readonly line: number; readonly what: string }
  | { readonly kind: 'failed'; readonly line: number; readonly reason: string; readonly hint: string | undefined };

/** Renders with what `sources` knows now. The caller learns what the template depends on from what it is asked. */
export function renderTemplate(template: CompiledTemplate, sources: Sources, failsOnMissingKey = false): Rendering {
  const valuesRead = new Set<string>();
  let waiting: { line: number; what: string } | undefined;
  let draws = 0;
  const holdings = new Holdings();
  const context: Context = {
    sources: {
      ...sources,
      lookup(lookup): ReturnType<Sources['lookup']> {
        const answer = sources.lookup(lookup);
        const variables = answer?.kind === 'variables' ? answer.variables : [];
        for (const { items } of variables) for (const value of Object.values(items)) valuesRead.add(value);
        return answer;
      },
    },
    scratch: newScratch(holdings),
    holdings,
    charge: newBudget(),
    waitFor(what): void {
      waiting ??= { line: executor.line, what };
    },
    random: (bound) => createHmac('sha256', sources.seed).update(String(draws++)).digest().readUIntBE(0, 6) % bound,
    renderDefined: (name, dot) => executor.render(dot, name),
    renderNested(source, functions): string {
      try {
        const nested = parseTemplate(source, { left: '{{', right: '}}' });
        return new Executor(nested, { functions, failsOnMissingKey, context }).render(null);
      } catch (error) {
        throw error instanceof TemplateError ? new Fault(error.reason) : error;
      }
    },
  };
  const executor = new Executor(template, { functions: library, failsOnMissingKey, context });
  const hidden = (text: string): string => withoutValues(text, valuesRead, template.source);

  let outcome: Rendering;
  try {
    outcome = { kind: 'rendered', text: executor.render(null) };
  } catch (error) {
    // The message of any other error, such as a library's, might quote a value.
    const known =
      error instanceof TemplateError ? error : new TemplateError(executor.line, 'this cannot be worked out');
    outcome = { kind: 'failed', line: known.line, reason: hidden(known.reason), hint: known.hint };
  }
  // An error that follows a missing input is most likely caused by it.
  return waiting ? { kind: 'waiting', line: waiting.line, what: hidden(waiting.what) } : outcome;
}

function newBudget(): Context['charge'] {
  const deadlineMs = performance.now() + limits.timeMs;
  const cpuBefore = process.cpuUsage();
  // Processor time decides, so that a busy host does not fail a sound template. The clock is only cheaper to ask.
  const isLate = (): boolean =>
    performance.now() > deadlineMs && process.cpuUsage(cpuBefore).user > limits.timeMs * 1000;
  let spent = 0;
  let charges = 0;
  return (steps) => {
    spent += steps;
    if (spent > limits.steps || (++charges % 16 === 0 && isLate())) {
      throw new Fault(
        `the template does too much work, over ${limits.steps} steps or ${limits.timeMs / 1000} s: look for a loop that runs away`,
      );
    }
  };
}

/** Messages name paths and services, and a template can build those from a variable's value. */
function withoutValues(message: string, values: ReadonlySet<string>, source: string): string {
  const hidden = [...values]
    .map((value) => value.trim())
    .flatMap((value) => [value, kvPathOf(value).slice(kvPathOf('').length), value.replaceAll("'", "'\\''")])
    .filter((value) => value.length >= 4 && message.includes(value) && !source.includes(value))
    .sort((a, b) => b.length - a.length)
    .reduce((text, value) => text.replaceAll(value, '***'), message);
  return hidden.length > 600 ? `${hidden.slice(0, 600)}…` : hidden;
}
