import { inspectTemplate } from '@roost/shared/template/inspect';
import type { FilesPlan } from './files-plan.ts';

/**
 * Whether templates that do not render now may do so at the task's turn to start. Holding the allocation back for
 * them would wait for ever, since what they need comes from the allocation itself.
 */
export function mayRenderLater({ templates, late }: FilesPlan, problem: 'waiting' | 'failed'): boolean {
  try {
    const verdicts = templates.map(({ text, leftDelimiter: left, rightDelimiter: right }) => {
      if (text === undefined) return late.hasFiles && problem === 'failed';
      const { functions, variables, services } = inspectTemplate(text, { left, right });
      if (late.hasVariables && variables.length > 0) return true;
      const readsFiles = functions.some((name) => name === 'file' || name === 'fileExists');
      return problem === 'failed' && ((late.hasFiles && readsFiles) || (late.hasServices && services.length > 0));
    });
    return verdicts.includes(true);
  } catch {
    // Bad syntax, which the renderer reports, and which nothing that comes later mends.
    return false;
  }
}
