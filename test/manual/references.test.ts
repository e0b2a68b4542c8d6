import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '@roost/shared/errors';
import { expect, test } from 'vitest';
import { type Page, pages, root } from './pages.ts';
import { checkMention, roostCallsIn } from './roost-calls.ts';

const packages = readdirSync(path.join(root, 'packages'));
const withoutCode = (prose: string) => prose.replace(/`[^`\n]*`/g, '');
const spansOf = ({ prose }: Page) => [...prose.matchAll(/`([^`]+)`/g)].map(([, span]) => span.replace(/\s+/g, ' '));

function linksOf({ name, prose }: Page) {
  const links = [...withoutCode(prose).matchAll(/\]\(([^)\s]+)\)/g)].map(([, link]) => link);
  return links
    .filter((link) => !/^\w+:/.test(link))
    .map((link) => {
      const [file, anchor] = link.split('#');
      return { link, file: file ? path.join(path.dirname(name), file) : name, anchor };
    });
}

/** As GitHub makes them: a repeated heading gets a number. */
function anchorsOf({ prose }: Page) {
  const slugs = [...prose.matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, at) => {
    const earlier = slugs.slice(0, at).filter((each) => each === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

function resolves({ file, anchor }: { file: string; anchor?: string }) {
  const target = pages.find(({ name }) => name === file);
  return anchor ? Boolean(target && anchorsOf(target).includes(anchor)) : existsSync(path.join(root, file));
}

test('every relative link leads to a file, and to a heading in it', () => {
  const links = pages.flatMap((page) => linksOf(page).map((link) => ({ ...link, from: page.name })));
  expect(links.length).toBeGreaterThan(200);
  expect(links.filter((link) => !resolves(link)).map(({ from, link }) => `${from}: ${link}`)).toEqual([]);
});

test('the index lists every page', () => {
  const listed = linksOf(pages.find(({ name }) => name === 'docs/README.md')).map(({ file }) => file);
  const names = pages.map(({ name }) => name).filter((name) => /^docs\/(?!README)/.test(name));
  expect(names.filter((name) => !listed.includes(name))).toEqual([]);
});

test('every page that the source or a message names exists', () => {
  const sources = packages
    .map((name) => path.join(root, 'packages', name, 'src'))
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => path.join(folder, file)))
    .filter((file) => /(?<!\.test)\.tsx?$/.test(file));
  const named = new Set(
    sources.flatMap((file) => readFileSync(file, 'utf8').match(/\bdocs\/[\w-]+\.md(#[\w-]+)?/g) ?? []),
  );
  expect(named).toContain('docs/limits.md');
  expect([...named].filter((link) => !resolves({ file: link.split('#')[0], anchor: link.split('#')[1] }))).toEqual([]);
});

test('every path in the repository that a page names exists', () => {
  const paths = pages.flatMap(spansOf).flatMap((span) => {
    if (/^(packages|scripts|test|examples|docs)\/[\w./-]+$/.test(span)) return [span];
    // ARCHITECTURE.md leaves out packages/ and src/.
    const [, name, rest] = /^(\w+)\/([\w/-]+(?:(?:\.test)?\.ts|\/))$/.exec(span) ?? [];
    return packages.includes(name) ? [`packages/${name}/src/${rest}`] : [];
  });
  expect(paths).toContain('packages/control/src/cluster.ts');
  expect(paths.filter((each) => !existsSync(path.join(root, each)))).toEqual([]);
});

test('every command that a sentence or a table mentions exists, with those flags', async () => {
  const mentions = pages.flatMap((page) =>
    spansOf(page).flatMap((span) => roostCallsIn(span.replace(/[[\]]/g, '')).map((words) => ({ page, words }))),
  );
  expect(mentions.length).toBeGreaterThan(100);
  const problems = await Promise.all(
    mentions.map(({ page, words }) => checkMention(words).catch((error) => `${page.name}: ${messageOf(error)}`)),
  );
  expect(problems.filter(Boolean)).toEqual([]);
});
