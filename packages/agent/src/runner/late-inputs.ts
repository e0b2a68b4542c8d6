import { inspectTemplate } from '@roost/shared/template/inspect';
import type { TemplateProblem } from '../templates/setting.ts';
import type { FilesPlan } from './files-plan.ts';

/**
 * Whether templates that do not render now may do so at the task's turn to start. Holding the allocation back for
 * them would wait for ever, since what they need comes from the allocation itself.
 */
export function mayRenderLater({ templates, late }: FilesPlan, { kind, message }: TemplateProblem): boolean {
  if (kind === 'waiting') {
    if (message.includes(', for the file "')) return late.hasFiles;
    return late.hasVariables && /, for (the|a) (variable|key) /.test(message);
  }
  try {
    const verdicts = templates.map(({ text, leftDelimiter: left, rightDelimiter: right }) => {
      if (text === undefined) return late.hasFiles && message.includes('ENOENT');
      const { functions, services } = inspectTemplate(text, { left, right });
      return (late.hasFiles && functions.includes('fileExists')) || (late.hasServices && services.length > 0);
    });
    return verdicts.includes(true);
  } catch {
    // Bad syntax, which the renderer reports, and which nothing that comes later mends.
    return false;
  }
}
