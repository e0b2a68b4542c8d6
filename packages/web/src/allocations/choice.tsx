import type { WireAllocation } from '@roost/shared/wire/allocation';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';

export interface Choice {
  readonly value: string;
  readonly field: VNode;
}

/** One of `options`, kept in the URL's query under the label's name, so that a link leads to the same view. */
export function useChoice(label: string, options: readonly string[], isLocked = false): Choice {
  const { path, query, route } = useLocation();
  const name = label.toLowerCase();
  const value = options.find((option) => option === query[name]) ?? options[0] ?? '';
  const choose = (chosen: string): void => route(`${path}?${new URLSearchParams({ ...query, [name]: chosen })}`, true);
  const field = (
    <label class="row">
      {label}
      <select value={value} disabled={isLocked} onChange={(event) => choose(event.currentTarget.value)}>
        {options.map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
      </select>
    </label>
  );
  return { value, field };
}

/** Those that have ended come last. The order is fixed at first sight, or a task's end would switch the view. */
export function useTasks({ TaskResources, TaskStates }: WireAllocation): readonly string[] {
  const rank = (task: string): number => (TaskStates[task]?.State === 'dead' ? 1 : 0);
  return useState(() => Object.keys({ ...TaskResources, ...TaskStates }).sort((a, b) => rank(a) - rank(b)))[0];
}
