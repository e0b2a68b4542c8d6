import type { ScopedBlock } from '../../hcl/blocks.ts';
import type { Attribute } from '../../hcl/syntax.ts';
import { stringValue } from '../../hcl/value.ts';

/** `env_source "values" { A = "b" }` is short for one `env_source "value"` for each line, in their order. */
export function expandEnvValues(given: ScopedBlock): ScopedBlock[] {
  const { block, scope } = given;
  if (block.type !== 'env_source' || block.labels.join() !== 'values' || block.body.blocks.length > 0) return [given];
  return block.body.attributes.map((line) => {
    const { range } = line;
    const attributes: Attribute[] = [
      { ...line, name: 'name', expression: { kind: 'literal', value: stringValue(line.name), range } },
      { ...line, name: 'value' },
    ];
    return { scope, block: { ...block, labels: ['value'], range, body: { ...block.body, attributes } } };
  });
}
