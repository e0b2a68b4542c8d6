import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

export interface Page {
  /** From the root of the repository. */
  name: string;
  blocks: Block[];
  /** All that is outside the blocks. */
  prose: string;
}

export interface Block {
  language: string;
  text: string;
  /** Such as `docs/hcl.md:57`. */
  place: string;
  /** The paragraph before it ends with: as `NAME`: */
  savedAs?: string;
  commands: Command[];
}

export interface Command {
  line: string;
  comment: string;
  /** In a `console` block, the lines under its prompt. */
  shown: string[];
}

export const pages: Page[] = [
  ...readdirSync(root),
  ...readdirSync(path.join(root, 'docs')).map((name) => `docs/${name}`),
  ...readdirSync(path.join(root, 'examples')).map((name) => `examples/${name}/README.md`),
]
  .filter((name) => name.endsWith('.md') && existsSync(path.join(root, name)))
  .map((name) => readPage(name, readFileSync(path.join(root, name), 'utf8')));

export function readPage(name: string, markdown: string): Page {
  const blocks: Block[] = [];
  const prose = markdown.replace(/^( *)```(\S*)\n(.*?)^\1```$/gms, (_, indent, language, indented, at) => {
    const before = markdown.slice(0, at);
    const text = indented.replace(new RegExp(`^${indent}`, 'gm'), '');
    blocks.push({
      language,
      text,
      place: `${name}:${before.split('\n').length}`,
      savedAs: /\bas\s`([^`]+)`:\s*$/.exec(before.slice(-200))?.[1],
      commands: commandsIn(language, text),
    });
    return '';
  });
  return { name, blocks, prose };
}

function commandsIn(language: string, text: string): Command[] {
  if (language !== 'sh' && language !== 'console') return [];
  const commands: Command[] = [];
  for (const each of text.replace(/\\\n */g, '').split('\n')) {
    if (language === 'console' && !each.startsWith('$ ')) {
      commands.at(-1).shown.push(each);
      continue;
    }
    const [, line, comment = ''] = /^(?:\$ )?((?:'[^']*'|"[^"]*"|.)*?)(?:(?:^|\s+)#\s(.*))?$/.exec(each);
    if (line.trim()) commands.push({ line, comment, shown: [] });
  }
  return commands;
}
