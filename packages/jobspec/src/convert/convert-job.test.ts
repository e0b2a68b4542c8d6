import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJobFile } from '../nomad/file/read-job-file.ts';
import { jobFromNomad } from '../nomad/model/from-nomad.ts';
import { arbitraryJob } from '../nomad/model/testing/arbitrary-job.ts';
import { busyChanges, sampleModel } from '../nomad/model/testing/sample-job.ts';
import { convertJob } from './convert-job.ts';

const modelOf = (text) => jobFromNomad(readJobFile({ file: 'job.hcl', text }).job).job;
const runs = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 60) };

test('any job is the same when its job file is read back', () => {
  const property = fc.property(arbitraryJob, ({ parentId, payloadBase64, idempotencyToken, ...job }) => {
    // No blocks are the only way to write an empty list of them.
    const expected = JSON.parse(
      JSON.stringify(job, (key, value) => (key === 'envSources' && !value?.length ? undefined : value)),
    );
    const { text, notices } = convertJob(job);
    deepStrictEqual(modelOf(text), expected);
    expect(notices).toEqual([]);
  });
  fc.assert(property, runs);
}, 120_000);

test('any text is the same when read back, and cannot command a terminal', () => {
  const piece = fc.constantFrom(
    ...'\n\n\n\r\t $%{}~"\\a\u001b\u00a0\u202e\ufeff',
    'EOT',
    '${meta.a}',
    '${var.a}',
    '\n  ',
  );
  const property = fc.property(fc.string({ unit: piece, size: 'medium', maxLength: 14 }), (text) => {
    const job = sampleModel({
      task: { Env: { A: text, [`k${text}`]: '' }, Config: { image: 'a', args: [text, text] } },
    });
    const written = convertJob(job).text;
    deepStrictEqual(modelOf(written), job);
    expect(written).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
  });
  fc.assert(property, { ...runs, numRuns: runs.numRuns * 5 });
}, 120_000);

test('fields that are only stored come along', () => {
  const job = sampleModel(busyChanges);
  expect(job.keptFields).not.toEqual([]);
  expect(modelOf(convertJob(job).text)).toEqual(job);
});

test('a tidy job file is printed just as it was written', () => {
  const text = `job "shop" {
  update {
    min_healthy_time = "1s500ms"
  }

  group "web" {
    count = 2

    constraint {
      attribute = "\${attr.kernel.name}"
      value     = "linux"
    }

    anchor "shop" {}

    network {
      port "http" {
        static   = 8080
        protocol = "tcp"
      }
    }

    task "web" {
      driver = "docker"

      config {
        image = "nginx:1.27"
        ports = ["http"]

        labels = {
          "a.b" = "c"
        }

        mount {
          type   = "bind"
          source = "local/run.sh"
          target = "/run.sh"
        }
      }

      env_source "values" {
        ZONE   = "b"
        A_NAME = "a"
      }

      file "local/run.sh" {
        perms = "0755"

        data = <<-EOT
          echo $\${HOME}

            curl -w '%%{http_code}'
        EOT
      }
    }
  }
}
`;
  expect(convertJob(modelOf(text))).toEqual({ text, notices: [] });
});

test('what HCL cannot say is named, and so is a password in the file', () => {
  const job = sampleModel({ job: { ParentID: 'p' }, task: { Env: { DB_PASSWORD: 'hunter2', N: 'e\u0301' } } });
  expect(convertJob(job).notices.map(({ message }) => message)).toEqual([
    expect.stringContaining('differs from the original in parentId, groups.0.tasks.0.env.N.'),
    expect.stringContaining('holds the values of DB_PASSWORD,'),
  ]);
});
