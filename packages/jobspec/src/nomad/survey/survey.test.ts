import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { surveyFile } from './survey.ts';

const jobWith = (body) => `job "a" {\n${body}\ntask "t" {\ndriver = "docker"\nconfig { image = "a" }\n}\n}`;

test('an object with no value has stand-ins for its members', () => {
  const text = `variable "o" { type = object({ dc = string }) }\n${jobWith('datacenters = [var.o.dc]')}`;
  expect(surveyFile({ file: 'a.hcl', text }).report).toMatchObject({ verdict: 'needs-values', mistakes: [] });
});

test('a mistake that a stand-in may have caused says so', () => {
  const text = `variable "d" {}\n${jobWith('update { min_healthy_time = var.d }')}`;
  expect(surveyFile({ file: 'a.hcl', text }).report.mistakes[0].hint).toContain('Pass -var');
});

test("file() looks in the working directory, as Nomad does, and then in the job's folder", () => {
  const workDir = mkdtempSync(path.join(tmpdir(), 'roost-survey-'));
  onTestFinished(() => rmSync(workDir, { recursive: true }));
  const baseDir = path.join(workDir, 'jobs');
  mkdirSync(baseDir);
  for (const [file, text] of Object.entries({ a: 'work', 'jobs/a': 'job', 'jobs/b': 'beside' }))
    writeFileSync(path.join(workDir, file), text);
  const text = jobWith('id = "${file("a")}-${file("b")}"');
  expect(surveyFile({ file: 'a.hcl', text, files: { baseDir, workDir } }).report.job).toBe('work-beside');
});

test('the variables of env_source and variable_files are needs, with a grant where the task may not read them', () => {
  const text = `job "a" {
    task "t" {
      driver = "docker"
      config { image = "a" }
      env_source "items" { path = "shared/db" }
      env_source "items" { path = "nomad/jobs/a" }
      variable_files "secrets/tls" {
        destination = "secrets/tls"
        optional    = true
      }
    }
  }`;
  expect(surveyFile({ file: 'a.hcl', text }).needs).toEqual([
    { kind: 'variable', name: 'shared/db' },
    { kind: 'grant', name: 'shared/db' },
    { kind: 'variable', name: 'nomad/jobs/a' },
    { kind: 'variable', name: 'secrets/tls (optional)' },
  ]);
});
