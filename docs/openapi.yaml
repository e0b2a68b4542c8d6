# Made from the code by `npm run docs`. Do not edit.

openapi: 3.1.0
info: {title: Roost, version: 0.1.0, description: "Nomad's /v1 API, with additions. POST works wherever PUT does. See api.md for the conventions."}
servers: [{url: https://127.0.0.1:4646}]
security: [{token: []}, {bearer: []}]
tags:
  - {name: Cluster}
  - {name: Jobs}
  - {name: Deployments}
  - {name: Allocations}
  - {name: Manifests and services}
  - {name: Nodes}
  - {name: Pools}
  - {name: Variables and volumes}
  - {name: Access}
  - {name: Servers}
paths:
  /v1/event/stream:
    get:
      operationId: getEventStream
      tags: [Cluster]
      summary: Stream changes as they happen
      description: Needs any role, or a task's token.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {name: topic, in: query, description: '`TOPIC` or `TOPIC:KEY`. Without any, all', schema: {type: array, items: {type: string}}}
        - {name: index, in: query, description: 'Starts at this index, as far as the server remembers', schema: {type: integer}}
        - {name: payload, in: query, description: '`false` leaves out the records', schema: {type: boolean}}
      responses:
        '200': {description: A stream, content: {application/json: {}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/metrics:
    get:
      operationId: getMetrics
      tags: [Cluster]
      summary: Metrics in Prometheus's format
      description: Needs any role in every namespace.
      parameters: [{name: format, in: query, schema: {type: string, enum: [prometheus]}}]
      responses:
        '200': {description: A stream, content: {text/plain: {}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/overview:
    get:
      operationId: getOverview
      tags: [Cluster]
      summary: Say what needs attention
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Overview'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/search:
    put:
      operationId: putSearch
      tags: [Cluster]
      summary: Find ids by their start
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/namespace'}, {$ref: '#/components/parameters/prefix'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Prefix, Context]
              properties:
                Prefix: {type: string}
                Context: {type: string, enum: [all, allocs, deployment, evals, jobs, node_pools, nodes]}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/SearchResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/system/gc:
    put:
      operationId: putSystemGc
      tags: [Cluster]
      summary: Forget what was stopped
      description: Needs the role admin in every namespace.
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhooks:
    get:
      operationId: getWebhooks
      tags: [Cluster]
      summary: List webhooks
      description: Needs the role admin in every namespace.
      parameters:
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Webhook'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook/{id}:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    put:
      operationId: putWebhookById
      tags: [Cluster]
      summary: Store a webhook
      description: Needs the role admin in every namespace.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [URL]
              properties:
                URL: {type: string}
                Format: {type: string, enum: [discord, json, ntfy, slack]}
                Events: {type: array, items: {type: string, enum: [needs-promotion, node-degraded, node-down, rollout-failed]}}
                Token: {type: string}
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteWebhookById
      tags: [Cluster]
      summary: Delete a webhook
      description: Needs the role admin in every namespace.
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook/{id}/test:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    put:
      operationId: putWebhookByIdTest
      tags: [Cluster]
      summary: Send a trial message
      description: Needs the role admin in every namespace.
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/evaluations:
    get:
      operationId: getEvaluations
      tags: [Jobs]
      summary: List evaluations
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {name: job, in: query, schema: {type: string}}
        - {name: status, in: query, schema: {type: string}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Evaluation'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/evaluation/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getEvaluationById
      tags: [Jobs]
      summary: Read an evaluation
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Evaluation'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/evaluation/{id}/allocations:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getEvaluationByIdAllocations
      tags: [Jobs]
      summary: List what an evaluation placed
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/AllocationStub'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/jobs:
    get:
      operationId: getJobs
      tags: [Jobs]
      summary: List jobs
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {name: filter, in: query, schema: {type: string}}
        - {name: meta, in: query, description: Adds each job's `Meta`, schema: {type: boolean}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/JobStub'}}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putJobs
      tags: [Jobs]
      summary: Run a job
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Job]
              properties:
                Job: {type: object, additionalProperties: true}
                Namespace: {type: [string, 'null']}
                Submission:
                  type: [object, 'null']
                  properties:
                    Source: {type: [string, 'null']}
                    Format: {type: [string, 'null'], enum: ['', hcl2, json, null]}
                    VariableFlags: {type: [object, 'null'], additionalProperties: {type: string}}
                    Variables: {type: [string, 'null']}
                EnforceIndex: {type: [boolean, 'null']}
                JobModifyIndex: {type: [number, 'null']}
                Pull: {type: [boolean, 'null']}
                ChangeCause: {type: [string, 'null']}
                PreserveCounts: {type: [boolean, 'null']}
                PreserveResources: {type: [boolean, 'null']}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ChangeResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJob
      tags: [Jobs]
      summary: Read a job's current version
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Job'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putJobByJob
      tags: [Jobs]
      summary: Run a job
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Job]
              properties:
                Job: {type: object, additionalProperties: true}
                Namespace: {type: [string, 'null']}
                Submission:
                  type: [object, 'null']
                  properties:
                    Source: {type: [string, 'null']}
                    Format: {type: [string, 'null'], enum: ['', hcl2, json, null]}
                    VariableFlags: {type: [object, 'null'], additionalProperties: {type: string}}
                    Variables: {type: [string, 'null']}
                EnforceIndex: {type: [boolean, 'null']}
                JobModifyIndex: {type: [number, 'null']}
                Pull: {type: [boolean, 'null']}
                ChangeCause: {type: [string, 'null']}
                PreserveCounts: {type: [boolean, 'null']}
                PreserveResources: {type: [boolean, 'null']}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ChangeResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteJobByJob
      tags: [Jobs]
      summary: Stop or purge a job
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}, {name: purge, in: query, description: Forgets the job as well, schema: {type: boolean}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/DeregisterResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/allocations:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobAllocations
      tags: [Jobs]
      summary: List a job's allocations
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/AllocationStub'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/deployment:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobDeployment
      tags: [Jobs]
      summary: Read a job's latest deployment
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Deployment'}, {type: 'null'}]}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/deployments:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobDeployments
      tags: [Jobs]
      summary: List a job's deployments
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Deployment'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/dispatch:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobDispatch
      tags: [Jobs]
      summary: Run a parameterized job once
      description: Needs the role deploy-only or admin.
      parameters: [{name: idempotency_token, in: query, schema: {type: string}}, {$ref: '#/components/parameters/namespace'}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                JobID: {type: [string, 'null']}
                Payload: {type: [string, 'null']}
                Meta: {type: [object, 'null'], additionalProperties: {type: string}}
                IdPrefixTemplate: {type: [string, 'null']}
                Priority: {type: [number, 'null']}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/LaunchResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/evaluate:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobEvaluate
      tags: [Jobs]
      summary: Schedule a job again
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        content:
          application/json: {schema: {type: object, properties: {EvalOptions: {type: [object, 'null'], properties: {ForceReschedule: {type: [boolean, 'null']}}}}}}
      responses:
        '200':
          description: OK
          content:
            application/json: {schema: {type: object, required: [EvalID, EvalCreateIndex], properties: {EvalID: {type: string}, EvalCreateIndex: {type: number}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/evaluations:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobEvaluations
      tags: [Jobs]
      summary: List a job's evaluations
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Evaluation'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/images:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobImages
      tags: [Jobs]
      summary: Change a job's images
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Images]
              properties:
                Images: {type: object, additionalProperties: {type: string}}
                ChangeCause: {type: [string, 'null']}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ChangeResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/manifest:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobManifest
      tags: [Jobs]
      summary: Replace a job's manifest
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Source]
              properties:
                Source: {type: string}
                JobModifyIndex: {type: [number, 'null']}
                ChangeCause: {type: [string, 'null']}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ChangeResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/pause:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobPause
      tags: [Jobs]
      summary: Pause or resume a job
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [Pause], properties: {Pause: {type: boolean}}}}}}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [EvalID, Index, DeploymentID]
                properties:
                  EvalID: {type: string}
                  Index: {type: number}
                  DeploymentID: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/periodic/force:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobPeriodicForce
      tags: [Jobs]
      summary: Launch a periodic job now
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/LaunchResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/placements:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobPlacements
      tags: [Jobs]
      summary: Explain where a job stands on each node
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {name: state, in: query, schema: {type: string, enum: [complete, failing, left-out, running, starting, unreachable, waiting]}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Placement'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/plan:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobPlan
      tags: [Jobs]
      summary: Say what a job would do
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Job]
              properties:
                Job: {type: object, additionalProperties: true}
                Namespace: {type: [string, 'null']}
                Diff: {type: [boolean, 'null']}
                Pull: {type: [boolean, 'null']}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/PlanResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/rebalance:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobRebalance
      tags: [Jobs]
      summary: Restore a job's spread
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {DryRun: {type: [boolean, 'null']}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/RebalanceResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/restart:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobRestart
      tags: [Jobs]
      summary: Replace a job's containers
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {ChangeCause: {type: [string, 'null']}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ChangeResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/revert:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobRevert
      tags: [Jobs]
      summary: Run an earlier version
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [JobVersion]
              properties:
                JobID: {type: [string, 'null']}
                JobVersion: {type: number}
                EnforcePriorVersion: {type: [number, 'null']}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ChangeResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/revisions:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobRevisions
      tags: [Jobs]
      summary: List a job's revisions
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Revision'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/rollout:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobRollout
      tags: [Jobs]
      summary: Say how far a rollout is
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Rollout'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/scale:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobScale
      tags: [Jobs]
      summary: Read a job's counts
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/ScaleStatus'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putJobByJobScale
      tags: [Jobs]
      summary: Change a group's count
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Count]
              properties:
                Count: {type: number}
                Target: {type: [object, 'null'], properties: {Group: {type: [string, 'null']}}}
                CurrentCount: {type: [number, 'null']}
                JobModifyIndex: {type: [number, 'null']}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ChangeResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/services:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobServices
      tags: [Jobs]
      summary: List a job's service instances
      description: Needs any role, or a task's token.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/ServiceInstance'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/source:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobSource
      tags: [Jobs]
      summary: Read a job as text to edit
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Source'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/submission:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobSubmission
      tags: [Jobs]
      summary: Read the text of a version
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {name: version, in: query, schema: {type: integer}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Submission'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/summary:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobSummary
      tags: [Jobs]
      summary: Count a job's allocations, and diagnose it
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/JobSummary'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/undo:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    put:
      operationId: putJobByJobUndo
      tags: [Jobs]
      summary: Go back to a revision
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {ToRevision: {type: [number, 'null']}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ChangeResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/job/{job}/versions:
    parameters: [{name: job, in: path, required: true, description: A job's id, schema: {type: string}}]
    get:
      operationId: getJobByJobVersions
      tags: [Jobs]
      summary: List a job's versions
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {name: diff_version, in: query, description: Compares every version with this one, schema: {type: integer}}
        - {name: diffs, in: query, description: Adds `Diffs`, schema: {type: boolean}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/VersionsResponse'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/jobs/parse:
    put:
      operationId: putJobsParse
      tags: [Jobs]
      summary: Turn a job file into JSON
      description: Needs any role.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [JobHCL]
              properties:
                JobHCL: {type: string}
                Variables: {type: [string, 'null']}
                VariableFlags: {type: [object, 'null'], additionalProperties: {type: string}}
                Canonicalize: {type: [boolean, 'null']}
                Check: {type: [boolean, 'null']}
      responses:
        '200':
          description: OK
          headers: {X-Roost-Warnings: {$ref: '#/components/headers/Warnings'}}
          content: {application/json: {schema: {anyOf: [{type: object, additionalProperties: true}, {$ref: '#/components/schemas/CheckedJob'}]}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/rollouts:
    get:
      operationId: getRollouts
      tags: [Jobs]
      summary: Count each job's instances
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/RolloutStub'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/validate/job:
    put:
      operationId: putValidateJob
      tags: [Jobs]
      summary: Check a job
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [Job], properties: {Job: {type: object, additionalProperties: true}, Namespace: {type: [string, 'null']}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ValidateResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/deployments:
    get:
      operationId: getDeployments
      tags: [Deployments]
      summary: List deployments
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Deployment'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/deployment/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getDeploymentById
      tags: [Deployments]
      summary: Read a deployment
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Deployment'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/deployment/allocation-health/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putDeploymentAllocationHealthById
      tags: [Deployments]
      summary: Judge allocations by hand
      description: Needs the role deploy-only or admin.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                DeploymentID: {type: [string, 'null']}
                HealthyAllocationIDs: {type: [array, 'null'], items: {type: string}}
                UnhealthyAllocationIDs: {type: [array, 'null'], items: {type: string}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/DeploymentUpdateResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/deployment/allocations/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getDeploymentAllocationsById
      tags: [Deployments]
      summary: List a deployment's allocations
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/AllocationStub'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/deployment/fail/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putDeploymentFailById
      tags: [Deployments]
      summary: Fail a deployment
      description: Needs the role deploy-only or admin.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/DeploymentUpdateResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/deployment/pause/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putDeploymentPauseById
      tags: [Deployments]
      summary: Pause or resume a deployment
      description: Needs the role deploy-only or admin.
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [Pause], properties: {DeploymentID: {type: [string, 'null']}, Pause: {type: boolean}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/DeploymentUpdateResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/deployment/promote/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putDeploymentPromoteById
      tags: [Deployments]
      summary: Promote canaries
      description: Needs the role deploy-only or admin.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                DeploymentID: {type: [string, 'null']}
                All: {type: [boolean, 'null']}
                Groups: {type: [array, 'null'], items: {type: string}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/DeploymentUpdateResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/deployment/retry/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putDeploymentRetryById
      tags: [Deployments]
      summary: Retry a failed one
      description: Needs the role deploy-only or admin.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/DeploymentUpdateResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/allocations:
    get:
      operationId: getAllocations
      tags: [Allocations]
      summary: List allocations
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/AllocationStub'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/allocation/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getAllocationById
      tags: [Allocations]
      summary: Read an allocation
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Allocation'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/allocation/{id}/checks:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getAllocationByIdChecks
      tags: [Allocations]
      summary: Read an allocation's checks
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {type: object, additionalProperties: {$ref: '#/components/schemas/CheckStatus'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/allocation/{id}/release:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putAllocationByIdRelease
      tags: [Allocations]
      summary: Let work leave the node that has its data
      description: Needs the role deploy-only or admin.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/AllocationStopResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/allocation/{id}/services:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getAllocationByIdServices
      tags: [Allocations]
      summary: List an allocation's services
      description: Needs any role, or a task's token.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/ServiceInstance'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/allocation/{id}/stop:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putAllocationByIdStop
      tags: [Allocations]
      summary: Stop an allocation, and replace it
      description: Needs the role deploy-only or admin.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/AllocationStopResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/allocation/{id}/checks:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getClientAllocationByIdChecks
      tags: [Allocations]
      summary: Read an allocation's checks
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {type: object, additionalProperties: {$ref: '#/components/schemas/CheckStatus'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/allocation/{id}/exec:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getClientAllocationByIdExec
      tags: [Allocations]
      summary: Run a command in a task, over a WebSocket
      description: Needs the role admin.
      parameters:
        - {name: command, in: query, description: 'A JSON list, such as `["ls","-l"]`', schema: {type: string}}
        - {name: task, in: query, description: A task's name, schema: {type: string}}
        - {name: tty, in: query, schema: {type: boolean}}
        - {name: ws_handshake, in: query, schema: {type: boolean}}
      responses:
        '101': {description: A WebSocket}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/allocation/{id}/restart:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putClientAllocationByIdRestart
      tags: [Allocations]
      summary: Restart tasks in place
      description: Needs the role deploy-only or admin.
      requestBody:
        content: {application/json: {schema: {type: object, properties: {TaskName: {type: [string, 'null']}, AllTasks: {type: [boolean, 'null']}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/allocation/{id}/signal:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putClientAllocationByIdSignal
      tags: [Allocations]
      summary: Send tasks a signal
      description: Needs the role deploy-only or admin.
      requestBody: {content: {application/json: {schema: {type: object, properties: {Task: {type: [string, 'null']}, Signal: {type: [string, 'null']}}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/allocation/{id}/stats:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getClientAllocationByIdStats
      tags: [Allocations]
      summary: Measure an allocation's use
      description: Needs any role.
      parameters: [{name: task, in: query, description: A task's name, schema: {type: string}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/AllocationUsage'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/fs/cat/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getClientFsCatById
      tags: [Allocations]
      summary: Read one of an allocation's files
      description: Needs the role admin.
      parameters:
        - {name: origin, in: query, description: Where `offset` counts from, schema: {type: string, enum: [end, start]}}
        - {name: offset, in: query, description: In bytes, schema: {type: integer}}
        - {name: limit, in: query, description: At most this many bytes, schema: {type: integer}}
        - {name: path, in: query, description: A path in the allocation's folder, schema: {type: string}}
      responses:
        '200': {description: A stream, content: {text/plain: {}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/fs/logs/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getClientFsLogsById
      tags: [Allocations]
      summary: Stream a task's log
      description: Needs any role.
      parameters:
        - {name: type, in: query, schema: {type: string, enum: [stderr, stdout]}}
        - {name: follow, in: query, description: Keeps sending what is added, schema: {type: boolean}}
        - {name: origin, in: query, description: Where `offset` counts from, schema: {type: string, enum: [end, start]}}
        - {name: offset, in: query, description: In bytes, schema: {type: integer}}
        - {name: plain, in: query, description: 'Sends the bytes as they are, in place of JSON frames', schema: {type: boolean}}
        - {name: task, in: query, description: A task's name, schema: {type: string}}
      responses:
        '200': {description: A stream, content: {text/plain: {}, application/json: {}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/fs/ls/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getClientFsLsById
      tags: [Allocations]
      summary: List one of an allocation's folders
      description: Needs the role admin.
      parameters: [{name: path, in: query, description: A path in the allocation's folder, schema: {type: string}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/FileInfo'}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/fs/readat/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getClientFsReadatById
      tags: [Allocations]
      summary: Read part of such a file
      description: Needs the role admin.
      parameters:
        - {name: origin, in: query, description: Where `offset` counts from, schema: {type: string, enum: [end, start]}}
        - {name: offset, in: query, description: In bytes, schema: {type: integer}}
        - {name: limit, in: query, description: At most this many bytes, schema: {type: integer}}
        - {name: path, in: query, description: A path in the allocation's folder, schema: {type: string}}
      responses:
        '200': {description: A stream, content: {text/plain: {}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/fs/stat/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getClientFsStatById
      tags: [Allocations]
      summary: Describe one of an allocation's files
      description: Needs the role admin.
      parameters: [{name: path, in: query, description: A path in the allocation's folder, schema: {type: string}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/FileInfo'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/fs/stream/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getClientFsStreamById
      tags: [Allocations]
      summary: Follow such a file
      description: Needs the role admin.
      parameters:
        - {name: origin, in: query, description: Where `offset` counts from, schema: {type: string, enum: [end, start]}}
        - {name: offset, in: query, description: In bytes, schema: {type: integer}}
        - {name: limit, in: query, description: At most this many bytes, schema: {type: integer}}
        - {name: follow, in: query, description: Keeps sending what is added, schema: {type: boolean}}
        - {name: path, in: query, description: A path in the allocation's folder, schema: {type: string}}
      responses:
        '200': {description: A stream, content: {application/json: {}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/pods:
    get:
      operationId: getPods
      tags: [Allocations]
      summary: List allocations as pods
      description: Needs any role.
      parameters:
        - {name: events, in: query, schema: {type: boolean}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Pod'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/apply:
    put:
      operationId: putApply
      tags: [Manifests and services]
      summary: Apply manifests and host configs
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                Files:
                  type: [array, 'null']
                  items:
                    type: object
                    required: [Name, Text]
                    properties:
                      Name: {type: string}
                      Text: {type: string}
                      VariableFlags: {type: object, additionalProperties: {type: string}}
                      VariableFiles: {type: array, items: {type: object, required: [Name, Text], properties: {Name: {type: string}, Text: {type: string}}}}
                      Reads: {type: object, additionalProperties: {anyOf: [{type: string}, {type: boolean}, {type: array, items: {type: string}}]}}
                Projects:
                  type: [array, 'null']
                  items:
                    type: object
                    required: [File, Namespace]
                    properties:
                      File: {type: string}
                      Namespace: {type: string}
                      Source: {type: [string, 'null']}
                      Jobs: {type: [array, 'null'], items: {}}
                      Secrets:
                        type: [array, 'null']
                        items:
                          type: object
                          required: [Name, Items]
                          properties:
                            Name: {type: string}
                            Items: {type: object, additionalProperties: {type: string}}
                NodeID: {type: [string, 'null']}
                Plan: {type: [boolean, 'null']}
                Mode: {type: [string, 'null'], enum: [apply, create, null]}
                DryRun: {type: [boolean, 'null']}
                ChangeCause: {type: [string, 'null']}
                Set: {type: [string, 'null']}
                Prune: {type: [boolean, 'null']}
                PruneOnly:
                  type: [array, 'null']
                  items:
                    type: object
                    required: [Kind, Namespace, Name]
                    properties:
                      Kind:
                        type: string
                        enum: [ConfigMap, CronJob, DaemonSet, Deployment, Ingress, Job, MachineConfig, MachineConfigPool, Namespace, PersistentVolumeClaim, Secret, Service, StatefulSet]
                      Namespace: {type: string}
                      Name: {type: string}
                      JobType: {type: string, enum: [batch, service, sysbatch, system]}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ApplyResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/apply/delete:
    put:
      operationId: putApplyDelete
      tags: [Manifests and services]
      summary: Delete resources by name
      description: Needs the role deploy-only or admin.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Resources]
              properties:
                Resources:
                  type: array
                  items:
                    type: object
                    required: [Kind, Namespace, Name]
                    properties:
                      Kind:
                        type: string
                        enum: [ConfigMap, CronJob, DaemonSet, Deployment, Ingress, Job, MachineConfig, MachineConfigPool, Namespace, PersistentVolumeClaim, Secret, Service, StatefulSet]
                      Namespace: {type: string}
                      Name: {type: string}
                      JobType: {type: string, enum: [batch, service, sysbatch, system]}
                IgnoreNotFound: {type: [boolean, 'null']}
                DryRun: {type: [boolean, 'null']}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ApplyResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/claims:
    get:
      operationId: getClaims
      tags: [Manifests and services]
      summary: List PersistentVolumeClaims
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Claim'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/frontends:
    get:
      operationId: getFrontends
      tags: [Manifests and services]
      summary: List Kubernetes Services
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Frontend'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/frontend/{id}:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    get:
      operationId: getFrontendById
      tags: [Manifests and services]
      summary: Read a Kubernetes Service
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Frontend'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/ingresses:
    get:
      operationId: getIngresses
      tags: [Manifests and services]
      summary: List Ingresses
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Ingress'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/services:
    get:
      operationId: getServices
      tags: [Manifests and services]
      summary: List services
      description: Needs any role, or a task's token.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {name: filter, in: query, schema: {type: string}}
        - {name: all, in: query, description: Includes unhealthy instances, schema: {type: boolean}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/ServiceList'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/service/{path}:
    parameters: [{name: path, in: path, required: true, description: A service's name, schema: {type: string}}]
    get:
      operationId: getServiceByPath
      tags: [Manifests and services]
      summary: List a service's instances
      description: Needs any role, or a task's token.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {name: filter, in: query, schema: {type: string}}
        - {name: all, in: query, description: Includes unhealthy instances, schema: {type: boolean}}
        - {name: choose, in: query, description: 'Picks the same few instances each time, as in `2|KEY`', schema: {type: string}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/ServiceInstance'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteServiceByPath
      tags: [Manifests and services]
      summary: Take an instance, given as NAME/ID, out of the catalog
      description: Needs the role deploy-only or admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: 'null'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/metadata:
    get:
      operationId: getClientMetadata
      tags: [Nodes]
      summary: Read a node's meta
      description: Needs any role.
      parameters: [{name: node_id, in: query, description: A node's whole id, schema: {type: string}}]
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [Meta, Dynamic, Static]
                properties:
                  Meta: {type: object, additionalProperties: {type: string}}
                  Dynamic: {type: object, additionalProperties: {type: [string, 'null']}}
                  Static: {type: object, additionalProperties: {type: string}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putClientMetadata
      tags: [Nodes]
      summary: Change a node's meta
      description: Needs the role admin in every namespace.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Meta]
              properties:
                NodeID: {type: [string, 'null']}
                Meta: {type: object, additionalProperties: {type: [string, 'null']}}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [Meta, Dynamic, Static]
                properties:
                  Meta: {type: object, additionalProperties: {type: string}}
                  Dynamic: {type: object, additionalProperties: {type: [string, 'null']}}
                  Static: {type: object, additionalProperties: {type: string}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/stats:
    get:
      operationId: getClientStats
      tags: [Nodes]
      summary: Measure a node's use
      description: Needs any role.
      parameters: [{name: node_id, in: query, description: A node's whole id, schema: {type: string}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/HostUsage'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/nodes:
    get:
      operationId: getNodes
      tags: [Nodes]
      summary: List nodes
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/prefix'}
        - {name: os, in: query, description: Adds each node's `os.name`, schema: {type: boolean}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {type: object, additionalProperties: true}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getNodeById
      tags: [Nodes]
      summary: Read a node
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Node'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/{id}/allocations:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getNodeByIdAllocations
      tags: [Nodes]
      summary: List a node's allocations in full
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Allocation'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/{id}/drain:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    get:
      operationId: getNodeByIdDrain
      tags: [Nodes]
      summary: Say what a drain waits for
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/DrainProgress'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putNodeByIdDrain
      tags: [Nodes]
      summary: Start or cancel a drain
      description: Needs the role admin in every namespace.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                DrainSpec: {type: [object, 'null'], properties: {Deadline: {type: [number, 'null']}, IgnoreSystemJobs: {type: [boolean, 'null']}}}
                MarkEligible: {type: [boolean, 'null']}
                Meta: {type: [object, 'null'], additionalProperties: {type: string}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/NodeUpdateResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/{id}/eligibility:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putNodeByIdEligibility
      tags: [Nodes]
      summary: Allow or forbid new allocations on a node
      description: Needs the role admin in every namespace.
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [Eligibility], properties: {Eligibility: {type: string, enum: [eligible, ineligible]}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/NodeUpdateResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/{id}/labels:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putNodeByIdLabels
      tags: [Nodes]
      summary: Change a node's labels
      description: Needs the role admin in every namespace.
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [Labels], properties: {Labels: {type: object, additionalProperties: {type: [string, 'null']}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Node'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/{id}/purge:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putNodeByIdPurge
      tags: [Nodes]
      summary: Forget a node
      description: Needs the role admin in every namespace.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/NodeUpdateResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/host-configs:
    get:
      operationId: getHostConfigs
      tags: [Pools]
      summary: List host configs
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/HostConfig'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/pools:
    get:
      operationId: getNodePools
      tags: [Pools]
      summary: List node pools
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/NodePool'}}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putNodePools
      tags: [Pools]
      summary: Create or describe a node pool
      description: Needs the role admin in every namespace.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                Name: {type: [string, 'null']}
                Description: {type: [string, 'null']}
                Meta: {type: [object, 'null'], additionalProperties: {type: string}}
                SchedulerConfiguration: {}
                NodeIdentityTTL: {}
      responses:
        '200': {description: OK, headers: {X-Roost-Warnings: {$ref: '#/components/headers/Warnings'}}, content: {application/json: {schema: {type: 'null'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/pool/{id}:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    get:
      operationId: getNodePoolById
      tags: [Pools]
      summary: Read a node pool
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/NodePool'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putNodePoolById
      tags: [Pools]
      summary: Create or describe a node pool
      description: Needs the role admin in every namespace.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                Name: {type: [string, 'null']}
                Description: {type: [string, 'null']}
                Meta: {type: [object, 'null'], additionalProperties: {type: string}}
                SchedulerConfiguration: {}
                NodeIdentityTTL: {}
      responses:
        '200': {description: OK, headers: {X-Roost-Warnings: {$ref: '#/components/headers/Warnings'}}, content: {application/json: {schema: {type: 'null'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteNodePoolById
      tags: [Pools]
      summary: Delete a node pool
      description: Needs the role admin in every namespace.
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: 'null'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/pool/{id}/jobs:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    get:
      operationId: getNodePoolByIdJobs
      tags: [Pools]
      summary: List the jobs that ask for a pool
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {name: meta, in: query, description: Adds each job's `Meta`, schema: {type: boolean}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/JobStub'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/pool/{id}/nodes:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    get:
      operationId: getNodePoolByIdNodes
      tags: [Pools]
      summary: List a pool's nodes
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/prefix'}
        - {name: os, in: query, description: Adds each node's `os.name`, schema: {type: boolean}}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {type: object, additionalProperties: true}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/pool/{id}/progress:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    get:
      operationId: getNodePoolByIdProgress
      tags: [Pools]
      summary: Follow a pool's host updates
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/PoolProgress'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/pool/{id}/steer:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    put:
      operationId: putNodePoolByIdSteer
      tags: [Pools]
      summary: Steer a pool's host updates
      description: Needs the role admin in every namespace.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Action]
              properties:
                Action: {type: string, enum: [patch, pause, rerun, retry, rollback, skip, unpause, upgrade]}
                Nodes: {type: [array, 'null'], items: {type: string}}
                Config: {type: [string, 'null']}
                Paused: {type: boolean}
                MaxUnavailable: {type: string}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/NodePool'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/node/pools/plan:
    put:
      operationId: putNodePoolsPlan
      tags: [Pools]
      summary: Say which hosts would be updated, and how
      description: Needs the role admin in every namespace.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                Files:
                  type: [array, 'null']
                  items:
                    type: object
                    required: [Name, Text]
                    properties:
                      Name: {type: string}
                      Text: {type: string}
                      VariableFlags: {type: object, additionalProperties: {type: string}}
                      VariableFiles: {type: array, items: {type: object, required: [Name, Text], properties: {Name: {type: string}, Text: {type: string}}}}
                      Reads: {type: object, additionalProperties: {anyOf: [{type: string}, {type: boolean}, {type: array, items: {type: string}}]}}
                Pool: {type: [string, 'null']}
      responses:
        '200':
          description: OK
          headers: {X-Roost-Warnings: {$ref: '#/components/headers/Warnings'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/PoolPlan'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/upload/{id}:
    parameters: [{name: id, in: path, required: true, description: A whole UUID, schema: {type: string}}]
    put:
      operationId: putClientUploadById
      tags: [Variables and volumes]
      summary: Send a node part of an archive
      description: Needs the role admin in every namespace.
      parameters:
        - {name: node_id, in: query, description: A node's whole id, schema: {type: string}}
        - {name: offset, in: query, description: In bytes, schema: {type: integer}}
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/client/volume/{id}:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    get:
      operationId: getClientVolumeById
      tags: [Variables and volumes]
      summary: Export a volume as a tar archive
      description: Needs the role admin in every namespace.
      parameters:
        - {name: node_id, in: query, description: A node's whole id, schema: {type: string}}
        - {name: kind, in: query, schema: {type: string, enum: [folder, volume]}}
      responses:
        '200': {description: A stream, content: {application/x-tar: {}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putClientVolumeById
      tags: [Variables and volumes]
      summary: Make a volume from an upload
      description: Needs the role admin in every namespace.
      parameters:
        - {name: node_id, in: query, description: A node's whole id, schema: {type: string}}
        - {name: kind, in: query, schema: {type: string, enum: [folder, volume]}}
        - {name: upload, in: query, schema: {type: string}}
      responses:
        '200': {description: A stream, content: {application/json: {}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteClientVolumeById
      tags: [Variables and volumes]
      summary: Delete a volume
      description: Needs the role admin in every namespace.
      parameters:
        - {name: node_id, in: query, description: A node's whole id, schema: {type: string}}
        - {name: kind, in: query, schema: {type: string, enum: [folder, volume]}}
      responses:
        '200': {description: A stream, content: {application/json: {}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/vars:
    get:
      operationId: getVars
      tags: [Variables and volumes]
      summary: List variables, without their items
      description: Needs any role, or a task's token.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/VariableStub'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/var/{path}:
    parameters: [{name: path, in: path, required: true, description: A variable's path, schema: {type: string}}]
    get:
      operationId: getVarByPath
      tags: [Variables and volumes]
      summary: Read a variable
      description: Needs the role admin, or a task's token.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Variable'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putVarByPath
      tags: [Variables and volumes]
      summary: Store a variable
      description: Needs the role admin, or a task's token.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {name: cas, in: query, description: Writes only if the modify index is still this, schema: {type: integer}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Items]
              properties:
                Namespace: {type: [string, 'null']}
                Items: {type: object, additionalProperties: {type: string}}
                Lock: {}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Variable'}}}}
        '409':
          description: What is in the way
          content:
            application/json:
              schema:
                anyOf:
                  - type: object
                    required: [Namespace, Path, ModifyIndex]
                    properties:
                      Namespace: {type: string}
                      Path: {type: string}
                      ModifyIndex: {type: number}
                  - {$ref: '#/components/schemas/VariableStub'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteVarByPath
      tags: [Variables and volumes]
      summary: Delete a variable
      description: Needs the role admin, or a task's token.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {name: cas, in: query, description: Writes only if the modify index is still this, schema: {type: integer}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, required: [Existed], properties: {Existed: {type: boolean}}}}}}
        '409':
          description: What is in the way
          content:
            application/json:
              schema:
                anyOf:
                  - type: object
                    required: [Namespace, Path, ModifyIndex]
                    properties:
                      Namespace: {type: string}
                      Path: {type: string}
                      ModifyIndex: {type: number}
                  - {$ref: '#/components/schemas/VariableStub'}
        default: {$ref: '#/components/responses/Error'}
  /v1/vars/import:
    put:
      operationId: putVarsImport
      tags: [Variables and volumes]
      summary: Store Consul's keys
      description: Needs the role admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Keys]
              properties:
                Keys: {type: array, items: {type: object, required: [Key, Value], properties: {Key: {type: string}, Value: {type: string}}}}
                Force: {type: [boolean, 'null']}
                DryRun: {type: [boolean, 'null']}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ImportResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/volumes:
    get:
      operationId: getVolumes
      tags: [Variables and volumes]
      summary: List the nodes' volumes and lasting folders
      description: Needs the role admin in every namespace.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Volume'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/acl/session:
    delete:
      operationId: deleteAclSession
      tags: [Access]
      summary: End the caller's session
      description: Needs any role, or a task's token.
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/acl/tokens:
    get:
      operationId: getAclTokens
      tags: [Access]
      summary: List named tokens
      description: Needs the role admin in every namespace.
      parameters:
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Token'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/acl/token:
    put:
      operationId: putAclToken
      tags: [Access]
      summary: Create a named token
      description: Needs the role admin in every namespace.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Name]
              properties:
                Name: {type: string}
                Role: {type: [string, 'null'], enum: [admin, deploy-only, read-only, null]}
                Namespaces: {type: [array, 'null'], items: {type: string}}
                ExpirationTTL: {type: [string, number, 'null']}
                ExpirationTime: {type: [string, 'null']}
                Type: {type: [string, 'null']}
                Policies: {type: [array, 'null'], items: {}}
                Roles: {type: [array, 'null'], items: {}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Token'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/acl/token/{id}:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    get:
      operationId: getAclTokenById
      tags: [Access]
      summary: Describe a named token
      description: Needs the role admin in every namespace.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Token'}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteAclTokenById
      tags: [Access]
      summary: Revoke a named token
      description: Needs the role admin in every namespace.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Token'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/acl/token/onetime:
    put:
      operationId: putAclTokenOnetime
      tags: [Access]
      summary: Make a secret that signs a browser in, once
      description: Needs any role.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/OneTimeToken'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/acl/token/onetime/exchange:
    put:
      operationId: putAclTokenOnetimeExchange
      tags: [Access]
      summary: Trade that secret for a session
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [OneTimeSecretID], properties: {OneTimeSecretID: {type: string}}}}}
      responses:
        '200':
          description: OK
          content:
            application/json: {schema: {type: object, required: [Index, Token], properties: {Index: {type: number}, Token: {$ref: '#/components/schemas/Token'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/acl/token/self:
    get:
      operationId: getAclTokenSelf
      tags: [Access]
      summary: Describe the caller's token
      description: Needs any role, or a task's token.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Token'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/grants:
    get:
      operationId: getGrants
      tags: [Access]
      summary: List what jobs were granted
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/namespace'}
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Grants'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/grants/role:
    put:
      operationId: putGrantsRole
      tags: [Access]
      summary: Give a role to a job's tasks
      description: Needs the role admin in every namespace.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [JobID, Role]
              properties:
                JobID: {type: string}
                Role: {type: string, enum: [admin, deploy-only, read-only]}
                Namespaces: {type: [array, 'null'], items: {type: string}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [JobExists], properties: {JobExists: {type: boolean}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/grants/role/revoke:
    put:
      operationId: putGrantsRoleRevoke
      tags: [Access]
      summary: Take a job's role back
      description: Needs the role admin in every namespace.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [JobID], properties: {JobID: {type: string}}}}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [JobExists], properties: {JobExists: {type: boolean}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/grants/variables:
    put:
      operationId: putGrantsVariables
      tags: [Access]
      summary: Let a job read more variables
      description: Needs the role admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [JobID, Path]
              properties:
                JobID: {type: string}
                Path: {type: string}
                From: {type: [string, 'null']}
                Write: {type: [boolean, 'null']}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [JobExists], properties: {JobExists: {type: boolean}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/grants/variables/revoke:
    put:
      operationId: putGrantsVariablesRevoke
      tags: [Access]
      summary: Take a grant of variables back
      description: Needs the role admin.
      parameters: [{$ref: '#/components/parameters/namespace'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [JobID, Path]
              properties:
                JobID: {type: string}
                Path: {type: string}
                From: {type: [string, 'null']}
                Write: {type: [boolean, 'null']}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [JobExists], properties: {JobExists: {type: boolean}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/namespaces:
    get:
      operationId: getNamespaces
      tags: [Access]
      summary: List namespaces
      description: Needs any role.
      parameters:
        - {$ref: '#/components/parameters/prefix'}
        - {$ref: '#/components/parameters/index'}
        - {$ref: '#/components/parameters/wait'}
        - {$ref: '#/components/parameters/reverse'}
        - {$ref: '#/components/parameters/per_page'}
        - {$ref: '#/components/parameters/next_token'}
        - {$ref: '#/components/parameters/stale'}
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}, X-Nomad-NextToken: {$ref: '#/components/headers/NextToken'}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Namespace'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/namespace:
    put:
      operationId: putNamespace
      tags: [Access]
      summary: Create or change a namespace
      description: Needs the role admin in every namespace.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                Name: {type: [string, 'null']}
                Description: {type: [string, 'null']}
                Meta: {type: [object, 'null'], additionalProperties: {type: string}}
              additionalProperties: true
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Namespace'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/namespace/{id}:
    parameters: [{name: id, in: path, required: true, description: Its name, schema: {type: string}}]
    get:
      operationId: getNamespaceById
      tags: [Access]
      summary: Read a namespace
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/Namespace'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putNamespaceById
      tags: [Access]
      summary: Create or change a namespace
      description: Needs the role admin in every namespace.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                Name: {type: [string, 'null']}
                Description: {type: [string, 'null']}
                Meta: {type: [object, 'null'], additionalProperties: {type: string}}
              additionalProperties: true
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Namespace'}}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteNamespaceById
      tags: [Access]
      summary: Delete a namespace
      description: Needs the role admin in every namespace.
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/agent/force-leave:
    put:
      operationId: putAgentForceLeave
      tags: [Servers]
      summary: Forget a server
      description: Needs the role admin in every namespace.
      parameters: [{name: node, in: query, schema: {type: string}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ServerRemoval'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/agent/health:
    get:
      operationId: getAgentHealth
      tags: [Servers]
      summary: Whether it can take changes
      security: []
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/AgentHealth'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/agent/join-line:
    get:
      operationId: getAgentJoinLine
      tags: [Servers]
      summary: Say how a host joins
      description: Needs the role admin in every namespace.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/JoinLine'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/agent/members:
    get:
      operationId: getAgentMembers
      tags: [Servers]
      summary: List the servers
      description: Needs any role.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Members'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/agent/self:
    get:
      operationId: getAgentSelf
      tags: [Servers]
      summary: Describe this server
      description: Needs any role.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/AgentSelf'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/operator/autopilot/configuration:
    get:
      operationId: getOperatorAutopilotConfiguration
      tags: [Servers]
      summary: Read autopilot's settings
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/AutopilotConfig'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putOperatorAutopilotConfiguration
      tags: [Servers]
      summary: Change autopilot's settings
      description: Needs the role admin in every namespace.
      parameters: [{name: cas, in: query, description: Writes only if the modify index is still this, schema: {type: integer}}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                CleanupDeadServers: {type: [boolean, 'null']}
                LastContactThreshold: {type: [string, number, 'null']}
                MaxTrailingLogs: {type: [number, 'null']}
                MinQuorum: {type: [number, 'null']}
                ServerStabilizationTime: {type: [string, number, 'null']}
                FailedServerThreshold: {type: [string, number, 'null']}
                DeadServerThreshold: {type: [string, number, 'null']}
                EnableRedundancyZones: {type: [boolean, 'null']}
                DisableUpgradeMigration: {type: [boolean, 'null']}
                EnableCustomUpgrades: {type: [boolean, 'null']}
                CreateIndex: {type: [number, 'null']}
                ModifyIndex: {type: [number, 'null']}
              additionalProperties: true
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: boolean}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/operator/autopilot/health:
    get:
      operationId: getOperatorAutopilotHealth
      tags: [Servers]
      summary: Describe the health of the servers
      description: Needs any role.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/AutopilotHealth'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/operator/raft/configuration:
    get:
      operationId: getOperatorRaftConfiguration
      tags: [Servers]
      summary: List the voters and standbys
      description: Needs any role.
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/RaftConfiguration'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/operator/raft/peer:
    delete:
      operationId: deleteOperatorRaftPeer
      tags: [Servers]
      summary: Take a server's vote
      description: Needs the role admin in every namespace.
      parameters: [{name: id, in: query, schema: {type: string}}, {name: address, in: query, schema: {type: string}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/ServerRemoval'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/operator/raft/transfer-leadership:
    put:
      operationId: putOperatorRaftTransferLeadership
      tags: [Servers]
      summary: Hand the lead to a voter
      description: Needs the role admin in every namespace.
      parameters: [{name: id, in: query, schema: {type: string}}, {name: address, in: query, schema: {type: string}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/LeadershipTransfer'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/operator/scheduler/configuration:
    get:
      operationId: getOperatorSchedulerConfiguration
      tags: [Servers]
      summary: Read the scheduler's settings
      description: Needs any role.
      parameters: [{$ref: '#/components/parameters/index'}, {$ref: '#/components/parameters/wait'}, {$ref: '#/components/parameters/stale'}]
      responses:
        '200':
          description: OK
          headers: {X-Nomad-Index: {$ref: '#/components/headers/Index'}}
          content: {application/json: {schema: {$ref: '#/components/schemas/SchedulerConfigResponse'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putOperatorSchedulerConfiguration
      tags: [Servers]
      summary: Change the scheduler's settings
      description: Needs the role admin in every namespace.
      parameters: [{name: cas, in: query, description: Writes only if the modify index is still this, schema: {type: integer}}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [SchedulerAlgorithm]
              properties:
                SchedulerAlgorithm: {type: string, enum: [binpack, spread]}
                PreemptionConfig: {type: [object, 'null'], additionalProperties: {type: [boolean, 'null']}}
                MemoryOversubscriptionEnabled: {type: [boolean, 'null']}
                RejectJobRegistration: {type: [boolean, 'null']}
                PauseEvalBroker: {type: [boolean, 'null']}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {type: object, required: [Updated, Index], properties: {Updated: {type: boolean}, Index: {type: number}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/operator/snapshot:
    get:
      operationId: getOperatorSnapshot
      tags: [Servers]
      summary: Save the cluster's state and keys
      description: Needs the role admin in every namespace.
      responses:
        '200': {description: A stream, content: {application/gzip: {}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: putOperatorSnapshot
      tags: [Servers]
      summary: Restore a snapshot
      description: Needs the role admin in every namespace.
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/RestoreResponse'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/regions:
    get:
      operationId: getRegions
      tags: [Servers]
      summary: The one region
      security: []
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: array, items: {type: string}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/status/leader:
    get:
      operationId: getStatusLeader
      tags: [Servers]
      summary: The leading server's address
      security: []
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/status/peers:
    get:
      operationId: getStatusPeers
      tags: [Servers]
      summary: Every voter's address
      security: []
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: array, items: {type: string}}}}}
        default: {$ref: '#/components/responses/Error'}
components:
  securitySchemes: {token: {type: apiKey, in: header, name: X-Nomad-Token}, bearer: {type: http, scheme: bearer}}
  parameters:
    namespace:
      name: namespace
      in: query
      description: '`default` if absent. `*` lists every namespace. On a write it overrides the one in the body'
      schema: {type: string}
    prefix: {name: prefix, in: query, description: Keeps those whose id starts so, schema: {type: string}}
    index:
      name: index
      in: query
      description: Waits until the answer differs from the one that came with this `X-Nomad-Index`
      schema: {type: integer}
    wait: {name: wait, in: query, description: 'The longest wait for that, such as `30s`: 5 minutes by default, and 10 at most', schema: {type: string}}
    stale: {name: stale, in: query, description: "Answers from the called server's own copy, which may lag and needs no leader", schema: {type: boolean}}
    per_page: {name: per_page, in: query, description: 'The size of a page. Without it, the whole list comes at once', schema: {type: integer}}
    next_token: {name: next_token, in: query, description: The previous page's `X-Nomad-NextToken`, schema: {type: string}}
    reverse:
      name: reverse
      in: query
      description: Reverses a list that is by name. `false` gives oldest first in one that is newest first
      schema: {type: boolean}
  headers:
    Index: {description: Pass it back as `index` to wait for a change, schema: {type: integer}}
    NextToken: {description: Pass it back as `next_token`. Absent on the last page, schema: {type: string}}
    Warnings: {description: 'The first 2 KiB of any warnings, percent-encoded', schema: {type: string}}
  responses:
    Error:
      description: What went wrong, and what to do. It is JSON if `Accept` asks for that
      content: {text/plain: {schema: {type: string}}, application/vnd.roost+json: {schema: {$ref: '#/components/schemas/Error'}}}
  schemas:
    AgentHealth:
      type: object
      required: [server]
      properties:
        server: {type: object, required: [ok, message], properties: {ok: {type: boolean}, message: {type: string}}}
    AgentSelf:
      type: object
      required: [config, member, stats]
      properties:
        config:
          type: object
          required: [NodeName, Region, Datacenter, DevMode, Version, Server, UI, ACL]
          properties:
            NodeName: {type: string}
            Region: {type: string}
            Datacenter: {type: string}
            DevMode: {type: boolean}
            Version: {type: object, required: [Version], properties: {Version: {type: string}}}
            Server: {type: object, required: [Enabled], properties: {Enabled: {type: boolean}}}
            UI: {type: object, required: [Enabled, ShowCLIHints], properties: {Enabled: {type: boolean}, ShowCLIHints: {type: boolean}}}
            ACL: {type: object, required: [Enabled], properties: {Enabled: {type: boolean}}}
        member: {$ref: '#/components/schemas/Member'}
        stats: {type: object, additionalProperties: {type: object, additionalProperties: {type: string}}}
    AllocatedResources:
      type: object
      required: [Tasks, Shared]
      properties:
        Tasks:
          type: object
          additionalProperties:
            type: object
            required: [Cpu, Memory]
            properties:
              Cpu: {type: object, required: [CpuShares], properties: {CpuShares: {type: number}}}
              Memory: {type: object, required: [MemoryMB], properties: {MemoryMB: {type: number}}}
        Shared:
          type: object
          required: [DiskMB, Ports]
          properties:
            DiskMB: {type: number}
            Ports: {type: array, items: {$ref: '#/components/schemas/PortMapping'}}
            Networks:
              type: array
              items:
                type: object
                required: [IP, ReservedPorts]
                properties:
                  IP: {type: string}
                  ReservedPorts: {type: array, items: {$ref: '#/components/schemas/PortMapping'}}
              description: The same ports, in the older form that Nomad's CLI looks for before it shows any.
    Allocation:
      type: object
      required: [Job, NextAllocation, Resources, TaskResources, Metrics, ID, EvalID, Name, Namespace, NodeID, NodeName, JobID, JobType, JobVersion, TaskGroup, DesiredStatus, DesiredDescription, ClientStatus, ClientDescription, TaskStates, DeploymentID, DeploymentStatus, PreviousAllocation, AllocatedResources, Phase, Reason, HealthReason, HasData, CreateIndex, ModifyIndex, CreateTime, ModifyTime]
      properties:
        Job:
          $ref: '#/components/schemas/Job'
          description: The version that it runs. Once that is no longer kept, only an outline with its group's and tasks' names.
        NextAllocation: {type: string, description: 'The one that replaces it, or empty.'}
        Resources: {$ref: '#/components/schemas/Resources'}
        TaskResources: {type: object, additionalProperties: {$ref: '#/components/schemas/Resources'}}
        Metrics: {$ref: '#/components/schemas/AllocationMetric'}
        ID: {type: string}
        EvalID: {type: string}
        Name: {type: string, description: 'Such as `dns.server[0]`.'}
        Namespace: {type: string}
        NodeID: {type: string}
        NodeName: {type: string}
        JobID: {type: string}
        JobType: {type: string}
        JobVersion: {type: number}
        TaskGroup: {type: string}
        DesiredStatus: {type: string, enum: [run, stop]}
        DesiredDescription: {type: string}
        ClientStatus:
          type: string
          enum: [complete, failed, lost, pending, running, unknown]
          description: '`unknown` while its node is down, and `lost` once it has been given up on.'
        ClientDescription: {type: string}
        TaskStates: {type: object, additionalProperties: {$ref: '#/components/schemas/TaskState'}}
        DeploymentID: {type: string, description: Empty outside a deployment.}
        DeploymentStatus: {anyOf: [{$ref: '#/components/schemas/AllocationHealth'}, {type: 'null'}]}
        PreviousAllocation: {type: string}
        AllocatedResources: {$ref: '#/components/schemas/AllocatedResources'}
        Phase: {type: string, enum: [complete, failed, prepared, preparing, running], description: Not in Nomad. What its agent last reported.}
        Reason: {type: string, description: 'Not in Nomad. Why it failed or what it is waiting for, or empty.'}
        HealthReason: {type: string, description: 'Not in Nomad. Why it was judged as it was, or empty.'}
        HasData: {type: boolean, description: 'Not in Nomad. It keeps data on its node, so its replacements go there too.'}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
        CreateTime: {type: number}
        ModifyTime: {type: number}
      description: GET /v1/node/:id/allocations gives a list.
    AllocationHealth:
      type: object
      required: [Healthy, Canary, Timestamp, ModifyIndex]
      properties:
        Healthy: {type: [boolean, 'null'], description: Null until it is judged.}
        Canary: {type: boolean}
        Timestamp: {type: [string, 'null']}
        ModifyIndex: {type: number}
    AllocationMetric:
      type: object
      required: [NodesEvaluated, NodesFiltered, NodesExhausted, ConstraintFiltered, DimensionExhausted, CoalescedFailures]
      properties:
        NodesEvaluated: {type: number}
        NodesFiltered: {type: number}
        NodesExhausted: {type: number}
        ConstraintFiltered: {type: object, additionalProperties: {type: number}}
        DimensionExhausted: {type: object, additionalProperties: {type: number}}
        CoalescedFailures: {type: number, description: One less than the number of allocations that were not placed.}
      description: Why a group could not be placed as asked. The maps count nodes by reason.
    AllocationStopResponse:
      type: object
      required: [EvalID, Index]
      properties:
        EvalID: {type: string}
        Index: {type: number}
      description: PUT /v1/allocation/:id/stop and (ours) PUT /v1/allocation/:id/release, which need no body.
    AllocationStub:
      type: object
      required: [ID, EvalID, Name, Namespace, NodeID, NodeName, JobID, JobType, JobVersion, TaskGroup, DesiredStatus, DesiredDescription, ClientStatus, ClientDescription, TaskStates, DeploymentID, DeploymentStatus, PreviousAllocation, AllocatedResources, Phase, Reason, HealthReason, HasData, CreateIndex, ModifyIndex, CreateTime, ModifyTime]
      properties:
        ID: {type: string}
        EvalID: {type: string}
        Name: {type: string, description: 'Such as `dns.server[0]`.'}
        Namespace: {type: string}
        NodeID: {type: string}
        NodeName: {type: string}
        JobID: {type: string}
        JobType: {type: string}
        JobVersion: {type: number}
        TaskGroup: {type: string}
        DesiredStatus: {type: string, enum: [run, stop]}
        DesiredDescription: {type: string}
        ClientStatus:
          type: string
          enum: [complete, failed, lost, pending, running, unknown]
          description: '`unknown` while its node is down, and `lost` once it has been given up on.'
        ClientDescription: {type: string}
        TaskStates: {type: object, additionalProperties: {$ref: '#/components/schemas/TaskState'}}
        DeploymentID: {type: string, description: Empty outside a deployment.}
        DeploymentStatus: {anyOf: [{$ref: '#/components/schemas/AllocationHealth'}, {type: 'null'}]}
        PreviousAllocation: {type: string}
        AllocatedResources: {$ref: '#/components/schemas/AllocatedResources'}
        Phase: {type: string, enum: [complete, failed, prepared, preparing, running], description: Not in Nomad. What its agent last reported.}
        Reason: {type: string, description: 'Not in Nomad. Why it failed or what it is waiting for, or empty.'}
        HealthReason: {type: string, description: 'Not in Nomad. Why it was judged as it was, or empty.'}
        HasData: {type: boolean, description: 'Not in Nomad. It keeps data on its node, so its replacements go there too.'}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
        CreateTime: {type: number}
        ModifyTime: {type: number}
      description: Lists of these, newest first, come from GET /v1/allocations, /v1/job/:id/allocations, /v1/deployment/allocations/:id and /v1/evaluation/:id/allocations.
    AllocationUsage:
      type: object
      required: [Tasks, ResourceUsage, Timestamp]
      properties:
        Tasks: {type: object, additionalProperties: {$ref: '#/components/schemas/TaskUsage'}}
        ResourceUsage:
          type: object
          required: [MemoryStats, CpuStats]
          properties:
            MemoryStats:
              type: object
              required: [RSS, Cache, Usage, Measured]
              properties:
                RSS: {type: number}
                Cache: {type: number}
                Usage: {type: number}
                Measured: {type: array, items: {type: string}}
              description: In bytes. `Measured` names the fields that mean something.
            CpuStats:
              type: object
              required: [Percent, UserMode, SystemMode, TotalTicks, ThrottledPeriods, ThrottledTime, Measured]
              properties:
                Percent: {type: number}
                UserMode: {type: number}
                SystemMode: {type: number}
                TotalTicks: {type: number}
                ThrottledPeriods: {type: number}
                ThrottledTime: {type: number}
                Measured: {type: array, items: {type: string}}
              description: In percent of one core, but `TotalTicks` is in MHz and `ThrottledTime` in nanoseconds.
        Timestamp: {type: number}
      description: Only running tasks are listed.
    ApplyResponse:
      type: object
      required: [Results, Notices, Index]
      properties:
        Results: {type: array, items: {$ref: '#/components/schemas/ResourceResult'}, description: 'In the order of the request, and then what was pruned.'}
        Notices: {type: array, items: {$ref: '#/components/schemas/Notice'}}
        Index: {type: number}
      description: The answer to both.
    AutopilotConfig:
      type: object
      required: [CleanupDeadServers, LastContactThreshold, MaxTrailingLogs, MinQuorum, ServerStabilizationTime, FailedServerThreshold, DeadServerThreshold, EnableRedundancyZones, DisableUpgradeMigration, EnableCustomUpgrades, CreateIndex, ModifyIndex]
      properties:
        CleanupDeadServers: {type: boolean}
        LastContactThreshold: {type: string}
        MaxTrailingLogs: {type: number}
        MinQuorum: {type: number}
        ServerStabilizationTime: {type: string}
        FailedServerThreshold: {type: string, description: 'Not in Nomad, as is the next.'}
        DeadServerThreshold: {type: string}
        EnableRedundancyZones: {type: boolean}
        DisableUpgradeMigration: {type: boolean}
        EnableCustomUpgrades: {type: boolean}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
      description: Durations are text, such as "10s". A PUT answers true or false.
    AutopilotHealth:
      type: object
      required: [Healthy, FailureTolerance, OptimisticFailureTolerance, Leader, Voters, Servers, Notes]
      properties:
        Healthy: {type: boolean}
        FailureTolerance: {type: number, description: How many voters may fail at once.}
        OptimisticFailureTolerance: {type: number, description: 'The same, if stable standbys have the time to step in between failures.'}
        Leader: {type: string}
        Voters: {type: array, items: {type: string}}
        Servers: {type: array, items: {$ref: '#/components/schemas/ServerHealth'}}
        Notes: {type: array, items: {type: string}, description: 'Not in Nomad: the state of the cluster, in sentences.'}
    ChangeResponse:
      type: object
      required: [Revision, Warnings, Version, IsNewVersion, DeploymentID, EvalID, EvalCreateIndex, JobModifyIndex, Index]
      properties:
        Revision: {type: number}
        Warnings: {type: string, description: 'One to a line, or empty.'}
        Version: {type: number, description: 'Not in Nomad. The version that was made, or the current one if nothing changed.'}
        IsNewVersion: {type: boolean, description: Not in Nomad.}
        IsHeld: {type: boolean, description: 'Not in Nomad. The job is paused, so all but the counts waits for `rollout resume`.'}
        DeploymentID: {type: string, description: Not in Nomad. Empty when no deployment is under way.}
        EvalID: {type: string}
        EvalCreateIndex: {type: number}
        JobModifyIndex: {type: number}
        Index: {type: number}
      description: The answer to PUT /v1/job/:id/ scale, and (ours) undo, restart, images and manifest.
    CheckStatus:
      type: object
      required: [ID, Check, Group, Task, Service, Mode, Status, Output, Timestamp]
      properties:
        ID: {type: string}
        Check: {type: string}
        Group: {type: string}
        Task: {type: string}
        Service: {type: string}
        Mode: {type: string, enum: [healthiness]}
        Status: {type: string, enum: [failure, pending, success]}
        Output: {type: string}
        Timestamp: {type: number, description: In seconds.}
      description: GET /v1/allocation/:id/checks and GET /v1/client/allocation/:id/checks give a map of these by ID.
    CheckedJob:
      type: object
      required: [Job, ID, Namespace, Format, Notices]
      properties:
        Job: {type: object, additionalProperties: true, description: 'As written, with no defaults filled in.'}
        ID: {type: string}
        Namespace: {type: string, description: Empty when the file names none.}
        Format: {type: string, enum: [hcl2, json]}
        Notices: {type: array, items: {$ref: '#/components/schemas/Notice'}}
      description: Not in Nomad. What PUT /v1/jobs/parse answers when asked to `Check`. Places are in `input.hcl` or `variables.hcl`.
    Claim:
      type: object
      required: [Namespace, Name, Size, Volume, NodeName, CreateIndex, ModifyIndex]
      properties:
        Namespace: {type: string}
        Name: {type: string}
        Size: {type: string}
        Volume: {type: string, description: "A Docker volume, a host's folder or an NFS share."}
        NodeName: {type: string, description: 'Empty until a pod has used it, and for a share.'}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
      description: 'Not in Nomad. GET /v1/claims gives a list of these: the PersistentVolumeClaims that were applied.'
    Container:
      type: object
      required: [Name, Image, Command, IsHook, CPU, MemoryMB, Env, Probes]
      properties:
        Name: {type: string}
        Image: {type: string, description: Empty for a task that is not a container.}
        Command: {type: array, items: {type: string}}
        IsHook: {type: boolean, description: It runs to its end before or after the others.}
        CPU: {type: number}
        MemoryMB: {type: number}
        Env:
          type: array
          items: {type: object, required: [Name, Value], properties: {Name: {type: string}, Value: {type: string}}}
          description: A value from a ConfigMap or a Secret is only named.
        Probes: {type: array, items: {type: object, required: [Name, Description], properties: {Name: {type: string}, Description: {type: string}}}}
    Deployment:
      type: object
      required: [ID, Namespace, JobID, JobVersion, JobModifyIndex, JobSpecModifyIndex, JobCreateIndex, IsMultiregion, Status, StatusDescription, TaskGroups, Diagnosis, RevertedToVersion, RevertJobVersion, CreateIndex, ModifyIndex, CreateTime, ModifyTime]
      properties:
        ID: {type: string}
        Namespace: {type: string}
        JobID: {type: string}
        JobVersion: {type: number}
        JobModifyIndex: {type: number}
        JobSpecModifyIndex: {type: number}
        JobCreateIndex: {type: number}
        IsMultiregion: {type: boolean}
        Status: {type: string, enum: [cancelled, failed, paused, running, successful]}
        StatusDescription: {type: string}
        TaskGroups: {type: object, additionalProperties: {$ref: '#/components/schemas/DeploymentGroup'}}
        Diagnosis: {$ref: '#/components/schemas/Diagnosis', description: Not in Nomad.}
        RevertedToVersion: {type: [number, 'null'], description: Not in Nomad. The stable version that this deployment's failure brought back.}
        RevertJobVersion: {type: [number, 'null'], description: Not in Nomad. The new number under which that version runs.}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
        CreateTime: {type: number}
        ModifyTime: {type: number}
      description: GET /v1/deployment/:id, and GET /v1/job/:id/deployment (the latest, or null). GET /v1/deployments and GET /v1/job/:id/deployments give lists, newest first.
    DeploymentGroup:
      type: object
      required: [AutoRevert, AutoPromote, Promoted, ProgressDeadline, RequireProgressBy, PlacedCanaries, DesiredCanaries, DesiredTotal, PlacedAllocs, HealthyAllocs, UnhealthyAllocs, AvailableCanaries]
      properties:
        AutoRevert: {type: boolean}
        AutoPromote: {type: boolean}
        Promoted: {type: boolean}
        ProgressDeadline: {type: number}
        RequireProgressBy: {type: [string, 'null'], description: 'RFC 3339, or null while `progress_deadline` is not running.'}
        PlacedCanaries: {type: array, items: {type: string}}
        DesiredCanaries: {type: number}
        DesiredTotal: {type: number}
        PlacedAllocs: {type: number}
        HealthyAllocs: {type: number}
        UnhealthyAllocs: {type: number}
        AvailableCanaries: {type: number, description: Not in Nomad. Canaries that are healthy and still passing.}
    DeploymentUpdateResponse:
      type: object
      required: [EvalID, EvalCreateIndex, DeploymentModifyIndex, RevertedJobVersion, Index, DeploymentID]
      properties:
        EvalID: {type: string}
        EvalCreateIndex: {type: number}
        DeploymentModifyIndex: {type: number}
        RevertedJobVersion: {type: [number, 'null']}
        Index: {type: number}
        DeploymentID: {type: string, description: "Not in Nomad. The job's deployment that is now under way, such as the one that a retry started, or empty."}
    DeregisterResponse:
      type: object
      required: [EvalID, EvalCreateIndex, JobModifyIndex, Index]
      properties:
        EvalID: {type: string}
        EvalCreateIndex: {type: number}
        JobModifyIndex: {type: number}
        Index: {type: number}
    DesiredUpdates:
      type: object
      required: [Place, InPlaceUpdate, DestructiveUpdate, Canary, Stop, Ignore, Migrate, Preemptions]
      properties:
        Place: {type: number}
        InPlaceUpdate: {type: number}
        DestructiveUpdate: {type: number}
        Canary: {type: number}
        Stop: {type: number}
        Ignore: {type: number}
        Migrate: {type: number}
        Preemptions: {type: number}
    Diagnosis:
      type: object
      required: [Summary, Hint, NeedsOperator]
      properties:
        Summary: {type: string}
        Hint: {type: string, description: Empty when there is nothing to do.}
        NeedsOperator: {type: boolean}
      description: Not in Nomad. What something is waiting for or why it stopped, and what to do next.
    DiskUsage:
      type: object
      required: [Device, Mountpoint, Size, Used, Available, UsedPercent, InodesUsedPercent]
      properties:
        Device: {type: string}
        Mountpoint: {type: string}
        Size: {type: number}
        Used: {type: number}
        Available: {type: number}
        UsedPercent: {type: number}
        InodesUsedPercent: {type: number}
    DrainHoldout:
      type: object
      required: [AllocID, Name, Reason]
      properties:
        AllocID: {type: string}
        Name: {type: string}
        Reason: {type: string, description: A clause.}
      description: An allocation that a drain still waits for.
    DrainProgress:
      type: object
      required: [LastDrain, Remaining]
      properties:
        LastDrain: {anyOf: [{$ref: '#/components/schemas/LastDrain'}, {type: 'null'}]}
        Remaining: {type: array, items: {$ref: '#/components/schemas/DrainHoldout'}}
      description: Not in Nomad.
    DrainStrategy:
      type: object
      required: [Deadline, IgnoreSystemJobs, ForceDeadline, StartedAt]
      properties:
        Deadline: {type: number, description: '0 for none, and -1 for a forced drain.'}
        IgnoreSystemJobs: {type: boolean}
        ForceDeadline: {type: [string, 'null'], description: RFC 3339.}
        StartedAt: {type: [string, 'null']}
    Driver:
      type: object
      required: [Detected, Healthy, HealthDescription]
      properties:
        Detected: {type: boolean}
        Healthy: {type: boolean}
        HealthDescription: {type: string}
    Error:
      type: object
      required: [Code, Others, Message, Hint]
      properties:
        Code: {type: string, enum: [conflict, forbidden, internal, invalid, not-found, too-large, unauthenticated, unavailable, unsupported]}
        Others: {type: array, items: {$ref: '#/components/schemas/Notice'}}
        Message: {type: string, description: 'Opens with `file:line:column: ` when it is about a spot in a job file.'}
        Hint: {type: string, description: Empty when there is none.}
      description: The body of any failed request that accepts `errorMediaType`.
    Evaluation:
      type: object
      required: [ID, Namespace, JobID, Type, Priority, TriggeredBy, Status, StatusDescription, DeploymentID, FailedTGAllocs, CreateIndex, ModifyIndex, CreateTime, ModifyTime]
      properties:
        ID: {type: string}
        Namespace: {type: string}
        JobID: {type: string}
        Type: {type: string}
        Priority: {type: number}
        TriggeredBy: {type: string}
        Status: {type: string, enum: [complete], description: The scheduling is done in the request's own transaction.}
        StatusDescription: {type: string}
        DeploymentID: {type: string, description: Empty when no deployment was started or steered.}
        FailedTGAllocs: {type: [object, 'null'], additionalProperties: {$ref: '#/components/schemas/AllocationMetric'}}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
        CreateTime: {type: number}
        ModifyTime: {type: number}
      description: GET /v1/evaluations and GET /v1/job/:id/evaluations give lists, newest first.
    FieldDiff:
      type: object
      required: [Type, Name, Old, New]
      properties:
        Type: {type: string, enum: [Added, Deleted, Edited, None]}
        Name: {type: string}
        Old: {type: string}
        New: {type: string}
        Annotations: {type: array, items: {type: string}}
    FileInfo:
      type: object
      required: [Name, IsDir, Size, FileMode, ModTime]
      properties:
        Name: {type: string}
        IsDir: {type: boolean}
        Size: {type: number}
        FileMode: {type: string, description: Such as `-rw-r--r--`.}
        ModTime: {type: string}
      description: GET /v1/client/fs/ls/:alloc?path=P gives a list.
    Frontend:
      type: object
      required: [Namespace, Name, Type, Address, NodeAddresses, Selector, Ports, CreateTime, CreateIndex, ModifyIndex]
      properties:
        Namespace: {type: string}
        Name: {type: string}
        Type: {type: string, enum: [ClusterIP, ExternalName, Headless, LoadBalancer, NodePort]}
        ExternalName: {type: string}
        Address: {type: string}
        NodeAddresses: {type: array, items: {type: string}, description: 'Of the nodes that are up, if it has a port on them.'}
        Selector: {type: object, additionalProperties: {type: string}}
        Ports: {type: array, items: {$ref: '#/components/schemas/FrontendPort'}}
        CreateTime: {type: number}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
      description: 'Not in Nomad. GET /v1/frontend/:name: a Kubernetes Service.'
    FrontendPort:
      type: object
      required: [Name, Protocol, Port, Target, Endpoints]
      properties:
        Name: {type: string}
        Protocol: {type: string, enum: [tcp, udp]}
        Port: {type: number}
        Target: {type: [string, number]}
        NodePort: {type: number}
        Endpoints:
          type: array
          items:
            type: object
            required: [AllocID, Address, Port]
            properties:
              AllocID: {type: string}
              Address: {type: string}
              Port: {type: number}
          description: The ready instances, by their node's address and their port on it.
    Grants:
      type: object
      required: [Namespace, JobID, Variables, Role, Namespaces, CreateIndex, ModifyIndex]
      properties:
        Namespace: {type: string}
        JobID: {type: string}
        Variables:
          type: array
          items:
            type: object
            required: [Namespace, Path, Write]
            properties:
              Namespace: {type: string}
              Path: {type: string}
              Write: {type: boolean}
        Role: {type: string, enum: ['', admin, deploy-only, read-only]}
        Namespaces: {type: array, items: {type: string}}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
      description: "GET /v1/grants gives a list: what each job's tasks may do beyond the usual."
    GroupDiff:
      type: object
      required: [Tasks, Type, Name, Fields, Objects]
      properties:
        Tasks: {type: array, items: {$ref: '#/components/schemas/TaskDiff'}}
        Updates: {type: object, additionalProperties: {type: number}, description: 'How many allocations a plan would create, replace and so on.'}
        Type: {type: string, enum: [Added, Deleted, Edited, None]}
        Name: {type: string}
        Fields: {type: array, items: {$ref: '#/components/schemas/FieldDiff'}}
        Objects: {type: array, items: {$ref: '#/components/schemas/ObjectDiff'}}
    GroupScale:
      type: object
      required: [Desired, Placed, Running, Healthy, Unhealthy, Events]
      properties:
        Desired: {type: number}
        Placed: {type: number}
        Running: {type: number}
        Healthy: {type: number}
        Unhealthy: {type: number}
        Events: {type: 'null'}
    GroupSummary:
      type: object
      required: [Queued, Starting, Running, Failed, Complete, Lost, Unknown]
      properties:
        Queued: {type: number}
        Starting: {type: number}
        Running: {type: number}
        Failed: {type: number}
        Complete: {type: number}
        Lost: {type: number}
        Unknown: {type: number}
    HostConfig:
      type: object
      required: [Name, Labels, Pools, Files, Units, Reboot, CreateTimeMs]
      properties:
        Name: {type: string}
        Labels: {type: object, additionalProperties: {type: string}}
        Pools: {type: array, items: {type: string}}
        Files: {type: array, items: {type: string}}
        Units: {type: array, items: {type: string}}
        Reboot: {type: string}
        CreateTimeMs: {type: number}
      description: Not in Nomad.
    HostUsage:
      type: object
      required: [Memory, CPU, CPUTicksConsumed, DiskStats, AllocDirStats, Uptime, Timestamp]
      properties:
        Memory:
          type: object
          required: [Available, Free, Total, Used]
          properties:
            Available: {type: number}
            Free: {type: number}
            Total: {type: number}
            Used: {type: number}
        CPU:
          type: array
          items:
            type: object
            required: [CPU, Idle, System, Total, User]
            properties:
              CPU: {type: string}
              Idle: {type: number}
              System: {type: number}
              Total: {type: number}
              User: {type: number}
        CPUTicksConsumed: {type: number, description: In MHz.}
        DiskStats: {type: array, items: {$ref: '#/components/schemas/DiskUsage'}}
        AllocDirStats: {$ref: '#/components/schemas/DiskUsage'}
        Uptime: {type: number, description: In seconds.}
        Timestamp: {type: number}
    ImportResponse:
      type: object
      required: [Results]
      properties:
        Results:
          type: array
          items:
            type: object
            required: [Key, Path, Outcome]
            properties:
              Key: {type: string}
              Path: {type: string}
              Outcome: {type: string, enum: [created, replaced, unchanged]}
    Ingress:
      type: object
      required: [Namespace, Name, Routes, CreateIndex, ModifyIndex]
      properties:
        Namespace: {type: string}
        Name: {type: string}
        Routes:
          type: array
          items:
            type: object
            required: [Host, Path, Service, Port, Router]
            properties:
              Host: {type: string}
              Path: {type: string}
              Service: {type: string}
              Port: {type: [string, number]}
              Router: {type: object, additionalProperties: {type: string}, description: "Traefik's settings, such as `rule`."}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
      description: Not in Nomad.
    Job:
      type: object
      required: [ID, ParentID, Name, Namespace, Type, Priority, Datacenters, NodePool, Dispatched, Stop, Status, StatusDescription, Stable, Version, SubmitTime, JobModifyIndex, CreateIndex, ModifyIndex]
      properties:
        ID: {type: string}
        ParentID: {type: string}
        Name: {type: string}
        Namespace: {type: string}
        Type: {type: string, enum: [batch, service, sysbatch, system]}
        Priority: {type: number}
        Datacenters: {type: array, items: {type: string}}
        NodePool: {type: string}
        Dispatched: {type: boolean}
        Stop: {type: boolean}
        Status: {type: string, enum: [dead, pending, running]}
        StatusDescription: {type: string}
        Stable: {type: boolean}
        Version: {type: number}
        SubmitTime: {type: number}
        JobModifyIndex: {type: number}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
      additionalProperties: true
      description: It also has every field of its `JobSpec`.
    JobConcern:
      type: object
      required: [Namespace, JobID, Kind, Diagnosis, Deployment, Version, StableVersion]
      properties:
        Namespace: {type: string}
        JobID: {type: string}
        Kind:
          type: string
          enum: [failed, given-up, paused, promotable, reverted, rolling, stuck, troubled]
          description: '`reverted` lasts for a day after `auto_revert`. `stuck` is any other wait for an operator, such as for room. `troubled` may mend by itself.'
        Diagnosis: {$ref: '#/components/schemas/Diagnosis'}
        Deployment:
          type: [object, 'null']
          required: [ID, JobVersion, HealthyAllocs, DesiredTotal]
          properties:
            ID: {type: string}
            JobVersion: {type: number}
            HealthyAllocs: {type: number}
            DesiredTotal: {type: number}
          description: The deployment that this is about, if any.
        Version: {type: number}
        StableVersion: {type: [number, 'null'], description: The latest version that was healthy.}
    JobDiff:
      type: object
      required: [Type, ID, Fields, Objects, TaskGroups]
      properties:
        Type: {type: string, enum: [Added, Deleted, Edited, None]}
        ID: {type: string}
        Fields: {type: array, items: {$ref: '#/components/schemas/FieldDiff'}}
        Objects: {type: array, items: {$ref: '#/components/schemas/ObjectDiff'}}
        TaskGroups: {type: array, items: {$ref: '#/components/schemas/GroupDiff'}}
      description: The difference between two versions of a job, as Nomad's plan and history endpoints give it.
    JobStub:
      type: object
      required: [Periodic, ParameterizedJob, JobSummary, ID, ParentID, Name, Namespace, Type, Priority, Datacenters, NodePool, Dispatched, Stop, Status, StatusDescription, Stable, Version, SubmitTime, JobModifyIndex, CreateIndex, ModifyIndex]
      properties:
        Periodic: {type: boolean}
        ParameterizedJob: {type: boolean}
        JobSummary: {$ref: '#/components/schemas/JobSummary'}
        Meta: {type: object, additionalProperties: {type: string}, description: Only with `?meta=true`.}
        ID: {type: string}
        ParentID: {type: string}
        Name: {type: string}
        Namespace: {type: string}
        Type: {type: string, enum: [batch, service, sysbatch, system]}
        Priority: {type: number}
        Datacenters: {type: array, items: {type: string}}
        NodePool: {type: string}
        Dispatched: {type: boolean}
        Stop: {type: boolean}
        Status: {type: string, enum: [dead, pending, running]}
        StatusDescription: {type: string}
        Stable: {type: boolean}
        Version: {type: number}
        SubmitTime: {type: number}
        JobModifyIndex: {type: number}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
    JobSummary:
      type: object
      required: [JobID, Namespace, Summary, Children, NextLaunch, Diagnosis, CreateIndex, ModifyIndex]
      properties:
        JobID: {type: string}
        Namespace: {type: string}
        Summary: {type: object, additionalProperties: {$ref: '#/components/schemas/GroupSummary'}}
        Children:
          type: object
          required: [Pending, Running, Dead]
          properties:
            Pending: {type: number}
            Running: {type: number}
            Dead: {type: number}
        NextLaunch: {type: [string, 'null'], description: 'Not in Nomad. When a periodic job launches next, in RFC 3339, or null.'}
        Diagnosis: {anyOf: [{$ref: '#/components/schemas/Diagnosis'}, {type: 'null'}], description: 'Not in Nomad. Null when all is well, and always in GET /v1/jobs.'}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
    JoinLine:
      type: object
      required: [Line, InstallLine]
      properties:
        Line: {type: string, description: It holds the agents' join token.}
        InstallLine: {type: string, description: 'The same for a host that has no Roost yet, which it installs as a service.'}
      description: Not in Nomad.
    LastDrain:
      type: object
      required: [Status, StartedAt, UpdatedAt, Meta]
      properties:
        Status: {type: string, enum: [canceled, complete, draining]}
        StartedAt: {type: [string, 'null'], description: RFC 3339.}
        UpdatedAt: {type: [string, 'null']}
        Meta: {type: object, additionalProperties: {type: string}}
    LaunchResponse:
      type: object
      required: [DispatchedJobID, EvalID, EvalCreateIndex, JobCreateIndex, Index, IsNew]
      properties:
        DispatchedJobID: {type: string}
        EvalID: {type: string, description: 'Empty when nothing was scheduled: the token was used before, or the new job is itself periodic.'}
        EvalCreateIndex: {type: number}
        JobCreateIndex: {type: number}
        Index: {type: number}
        IsNew: {type: boolean, description: Not in Nomad. False when an earlier request with the same token made the job.}
    LeadershipTransfer:
      type: object
      required: [From, To, Noop]
      properties:
        From: {$ref: '#/components/schemas/RaftServer'}
        To: {$ref: '#/components/schemas/RaftServer'}
        Noop: {type: boolean}
    Member:
      type: object
      required: [Name, Addr, Port, Status, Tags, Role]
      properties:
        Name: {type: string, description: 'With the region after it, as in "one.global".'}
        Addr: {type: string}
        Port: {type: number}
        Status: {type: string, enum: [alive, failed]}
        Tags: {type: object, additionalProperties: {type: string}}
        Role: {type: string, enum: [leader, standby, voter], description: Not in Nomad.}
    Members:
      type: object
      required: [ServerName, ServerRegion, ServerDC, Members]
      properties:
        ServerName: {type: string}
        ServerRegion: {type: string}
        ServerDC: {type: string}
        Members: {type: array, items: {$ref: '#/components/schemas/Member'}}
    Namespace:
      type: object
      required: [Name, Description, Meta, CreateIndex, ModifyIndex]
      properties:
        Name: {type: string}
        Description: {type: string}
        Meta: {type: object, additionalProperties: {type: string}}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
      description: GET /v1/namespaces gives a list.
    Node:
      type: object
      required: [Attributes, Meta, DrainStrategy, StatusUpdatedAt, Consents, ID, Name, Address, Datacenter, NodeClass, NodePool, Labels, HostConfig, HostUpdate, Version, Drain, LastDrain, SchedulingEligibility, Status, StatusDescription, Drivers, NodeResources, ReservedResources, CreateIndex, ModifyIndex]
      properties:
        Attributes: {type: object, additionalProperties: {type: string}, description: 'Only `os.name`, and only with `?os=true`.'}
        Meta: {type: object, additionalProperties: {type: string}}
        DrainStrategy: {anyOf: [{$ref: '#/components/schemas/DrainStrategy'}, {type: 'null'}], description: Null unless it is draining.}
        StatusUpdatedAt: {type: number, description: In seconds.}
        Consents: {type: array, items: {type: string}, description: Not in Nomad. What the agent's own configuration allows.}
        ID: {type: string}
        Name: {type: string}
        Address: {type: string}
        Datacenter: {type: string}
        NodeClass: {type: string}
        NodePool: {type: string, description: 'The pool that its agent names, or else the one that selects it.'}
        Labels: {type: object, additionalProperties: {type: string}, description: "Not in Nomad. An operator's labels, over its agent's meta."}
        HostConfig: {type: string, description: Not in Nomad. The rendered config that it has.}
        HostUpdate:
          type: [object, 'null']
          required: [Step, IsDegraded, Reason]
          properties:
            Step: {type: string}
            IsDegraded: {type: boolean}
            Reason: {type: string}
          description: Not in Nomad. Null unless its host is being updated, or is degraded.
        Version: {type: string}
        Drain: {type: boolean}
        LastDrain: {anyOf: [{$ref: '#/components/schemas/LastDrain'}, {type: 'null'}]}
        SchedulingEligibility: {type: string, enum: [eligible, ineligible]}
        Status:
          type: string
          enum: [disconnected, down, ready]
          description: A disconnected node fell silent along with most others, and is still waited for.
        StatusDescription: {type: string}
        Drivers: {type: object, additionalProperties: {$ref: '#/components/schemas/Driver'}}
        NodeResources: {$ref: '#/components/schemas/NodeResources'}
        ReservedResources: {$ref: '#/components/schemas/ReservedResources'}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
    NodePool:
      type: object
      required: [Name, Description, Meta, CreateIndex, ModifyIndex, Parent, NodeSelector, ConfigSelector, MaxUnavailable, Paused, AllowDowntime, Windows, After, Soak, StepTimeout, CreateTimeMs, Status]
      properties:
        Name: {type: string}
        Description: {type: string}
        Meta: {type: [object, 'null'], additionalProperties: {type: string}}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
        Parent: {type: string, description: Not in Nomad from here on.}
        NodeSelector: {type: string, description: As kubectl writes selectors. Empty when there is none.}
        ConfigSelector: {type: string}
        MaxUnavailable: {type: string, description: '"1" or "25%".'}
        Paused: {type: boolean}
        AllowDowntime: {type: boolean}
        Windows:
          type: array
          items:
            type: object
            required: [Cron, Duration, TimeZone]
            properties:
              Cron: {type: string}
              Duration: {type: string}
              TimeZone: {type: string}
        After: {type: array, items: {type: string}}
        Soak: {type: string}
        StepTimeout: {type: string}
        CreateTimeMs: {type: number}
        Status: {$ref: '#/components/schemas/PoolStatus'}
      description: GET /v1/node/pools lists these. GET /v1/node/pool/:id gives one.
    NodeResources:
      type: object
      required: [MinDynamicPort, MaxDynamicPort, Cpu, Memory, Disk]
      properties:
        MinDynamicPort: {type: number}
        MaxDynamicPort: {type: number}
        Cpu: {type: object, required: [CpuShares], properties: {CpuShares: {type: number}}}
        Memory: {type: object, required: [MemoryMB], properties: {MemoryMB: {type: number}}}
        Disk: {type: object, required: [DiskMB], properties: {DiskMB: {type: number}}}
    NodeUpdateResponse:
      type: object
      required: [EvalIDs, NodeModifyIndex, Index]
      properties:
        EvalIDs: {type: array, items: {type: string}}
        NodeModifyIndex: {type: number}
        Index: {type: number}
    Notice:
      type: object
      required: [Message, Hint]
      properties:
        Message: {type: string, description: 'Opens with `file:line:column: ` when it is about a spot in a job file.'}
        Hint: {type: string, description: Empty when there is none.}
    ObjectDiff:
      type: object
      required: [Type, Name, Fields, Objects]
      properties:
        Type: {type: string, enum: [Added, Deleted, Edited, None]}
        Name: {type: string}
        Fields: {type: array, items: {$ref: '#/components/schemas/FieldDiff'}}
        Objects: {type: array, items: {$ref: '#/components/schemas/ObjectDiff'}}
    OneTimeToken:
      type: object
      required: [Index, OneTimeToken]
      properties:
        Index: {type: number}
        OneTimeToken:
          type: object
          required: [OneTimeSecretID, AccessorID, ExpiresAt]
          properties:
            OneTimeSecretID: {type: string}
            AccessorID: {type: string}
            ExpiresAt: {type: string}
    Overview:
      type: object
      required: [Jobs, DownNodes, Counts]
      properties:
        Jobs:
          type: array
          items: {$ref: '#/components/schemas/JobConcern'}
          description: Every job that is being rolled out, or of which all is not well, by name.
        DownNodes:
          type: array
          items: {type: object, required: [ID, Name, SinceMs], properties: {ID: {type: string}, Name: {type: string}, SinceMs: {type: number}}}
          description: The first few by name. `Counts` has them all.
        Counts:
          type: object
          required: [DownNodes, DrainingNodes, Jobs, Nodes, RunningAllocations]
          properties:
            DownNodes: {type: number}
            DrainingNodes: {type: number}
            Jobs: {type: number}
            Nodes: {type: number}
            RunningAllocations: {type: number}
          description: Stopped jobs and launched children are not counted.
      description: Not in Nomad. Its size follows the trouble, not the cluster.
    Placement:
      type: object
      required: [TaskGroup, NodeID, NodeName, Datacenter, State, AllocID, JobVersion, Canary, Reason]
      properties:
        TaskGroup: {type: string}
        NodeID: {type: string}
        NodeName: {type: string}
        Datacenter: {type: string}
        State: {type: string, enum: [complete, failing, left-out, running, starting, unreachable, waiting]}
        AllocID: {type: string, description: Empty when it has none.}
        JobVersion: {type: [number, 'null']}
        Canary: {type: boolean}
        Reason: {type: string, description: 'Why it is not simply running the current version, as a clause, or empty.'}
        HealthyAt: {type: string, description: 'RFC 3339. When `min_healthy_time` ends, while it passes and awaits its verdict. An estimate: its agent judges.'}
        RequireHealthyBy: {type: string, description: 'Likewise for `healthy_deadline`, while that is running.'}
      description: Not in Nomad. A system job has one for each group on each node. Any other job has one for each allocation and, while a group cannot be placed in full, one for each node left out.
    PlanResponse:
      type: object
      required: [JobModifyIndex, Diff, Annotations, FailedTGAllocs, Warnings, Version, IsNewVersion, IsHeld, LeftOut, Notes]
      properties:
        JobModifyIndex: {type: number}
        Diff: {anyOf: [{$ref: '#/components/schemas/JobDiff'}, {type: 'null'}]}
        Annotations:
          type: object
          required: [DesiredTGUpdates]
          properties:
            DesiredTGUpdates: {type: object, additionalProperties: {$ref: '#/components/schemas/DesiredUpdates'}}
        FailedTGAllocs: {type: [object, 'null'], additionalProperties: {$ref: '#/components/schemas/AllocationMetric'}}
        Warnings: {type: string}
        Version: {type: number, description: Not in Nomad.}
        IsNewVersion: {type: boolean, description: Not in Nomad.}
        IsHeld: {type: boolean, description: 'Not in Nomad. The job is paused, so all but the counts would wait for `rollout resume`.'}
        LeftOut: {type: array, items: {$ref: '#/components/schemas/Placement'}, description: 'Not in Nomad. The nodes that would not run a group, and why.'}
        Notes: {type: array, items: {type: string}, description: Not in Nomad. What to know about how the rollout would go. `Warnings` has them too.}
    Pod:
      type: object
      required: [Namespace, Name, AllocID, JobID, Labels, NodeName, NodeAddress, Status, Trouble, Ports, Containers, CreateTime]
      properties:
        Namespace: {type: string}
        Name: {type: string, description: "JOB-HASH-ID, where ID is the start of the allocation's."}
        AllocID: {type: string}
        JobID: {type: string}
        Labels: {type: object, additionalProperties: {type: string}}
        NodeName: {type: string}
        NodeAddress: {type: string}
        Status: {type: string, description: "In kubectl's words, such as `Running` or `CrashLoopBackOff`."}
        Trouble: {type: string, description: 'What keeps it from being available, as a clause, or empty.'}
        Ports: {type: array, items: {type: string}}
        Containers: {type: array, items: {$ref: '#/components/schemas/PodContainer'}}
        CreateTime: {type: number}
      description: 'Not in Nomad. GET /v1/pods gives a list: the allocations that have not been stopped or replaced.'
    PodContainer:
      type: object
      required: [State, IsReady, Restarts, Name, Image, Command, IsHook, CPU, MemoryMB, Env, Probes]
      properties:
        State: {type: string, enum: [dead, pending, running]}
        IsReady: {type: boolean}
        Restarts: {type: number}
        Events:
          type: array
          items: {type: object, required: [Type, Time, Message], properties: {Type: {type: string}, Time: {type: number}, Message: {type: string}}}
          description: Only with `?events=true`.
        Name: {type: string}
        Image: {type: string, description: Empty for a task that is not a container.}
        Command: {type: array, items: {type: string}}
        IsHook: {type: boolean, description: It runs to its end before or after the others.}
        CPU: {type: number}
        MemoryMB: {type: number}
        Env:
          type: array
          items: {type: object, required: [Name, Value], properties: {Name: {type: string}, Value: {type: string}}}
          description: A value from a ConfigMap or a Secret is only named.
        Probes: {type: array, items: {type: object, required: [Name, Description], properties: {Name: {type: string}, Description: {type: string}}}}
    PoolNode:
      type: object
      required: [ID, Name, Datacenter, Config, Version, State, Step, SinceMs, Reason, Output]
      properties:
        ID: {type: string}
        Name: {type: string}
        Datacenter: {type: string}
        Config: {type: string}
        Version: {type: string, description: Of the Roost that it runs.}
        State: {type: string, enum: [blocked, degraded, skipped, updated, updating, waiting]}
        Step: {type: string, enum: ['', apply, await-system-jobs, drain, reboot, upgrade, verify], description: While it is updating or degraded.}
        SinceMs: {type: number}
        Reason: {type: string, description: 'Why it is blocked or degraded, or what its step waits for.'}
        Output: {type: string, description: 'Of the step that failed, or that its agent is trying again.'}
    PoolPlan:
      type: object
      required: [Pool, Changes, To, Nodes, AtOnce, TimePerNodeMs, IsMeasured, WindowsNeeded, Notes]
      properties:
        Pool: {type: string}
        Changes:
          type: array
          items:
            type: object
            required: [From, NodeCount, Diff]
            properties:
              From: {type: string}
              NodeCount: {type: number}
              Diff: {type: string, description: 'A unified diff of files, units and commands. The content of a file that others may not read is left out.'}
          description: One for each config that its nodes have now.
        To: {type: string}
        Nodes: {type: array, items: {$ref: '#/components/schemas/PoolNode'}}
        AtOnce: {type: number}
        TimePerNodeMs: {type: number}
        IsMeasured: {type: boolean, description: 'False while the pool has no median, and the time is a guess.'}
        WindowsNeeded: {type: [number, 'null'], description: Null for a pool without windows.}
        Notes:
          type: array
          items:
            type: object
            required: [Message, Hint, NeedsOperator]
            properties:
              Message: {type: string}
              Hint: {type: string}
              NeedsOperator: {type: boolean}
      description: Not in Nomad. PUT /v1/node/pools/plan takes `Files`, as /v1/apply does and perhaps none, and `Pool` to ask about one pool. It answers with one of these for each pool that would have nodes to update, and changes nothing. Notices about the files come in the header X-Roost-Warnings.
    PoolProgress:
      type: object
      required: [Pool, Nodes, History]
      properties:
        Pool: {$ref: '#/components/schemas/NodePool'}
        Nodes: {type: array, items: {$ref: '#/components/schemas/PoolNode'}, description: In the order in which they are updated.}
        History:
          type: array
          items:
            type: object
            required: [Name, Sources, Version, CreateTimeMs]
            properties:
              Name: {type: string}
              Sources: {type: array, items: {type: string}}
              Version: {type: string, description: 'Of Roost, or empty.'}
              CreateTimeMs: {type: number}
          description: Rendered configs that a rollback can return to, newest first.
      description: Not in Nomad. GET /v1/node/pool/:id/progress, a blocking query.
    PoolStatus:
      type: object
      required: [Config, TargetConfig, TargetVersion, Updated, Updating, Degraded, MachineCount, ReadyMachineCount, UpdatedMachineCount, DegradedMachineCount, Window, Notes]
      properties:
        Config: {type: string, description: The last rendered config that every node reached.}
        TargetConfig: {type: string}
        TargetVersion: {type: string, description: 'The version of Roost that the target config asks for, or empty.'}
        Updated: {type: boolean}
        Updating: {type: boolean}
        Degraded: {type: boolean}
        MachineCount: {type: number}
        ReadyMachineCount: {type: number}
        UpdatedMachineCount: {type: number}
        DegradedMachineCount: {type: number}
        Window:
          type: [object, 'null']
          required: [OpensAtMs, ClosesAtMs]
          properties:
            OpensAtMs: {type: number}
            ClosesAtMs: {type: number}
          description: The window that is open, or else the next. Null for a pool without windows.
        Notes:
          type: array
          items:
            type: object
            required: [Message, Hint, NeedsOperator]
            properties:
              Message: {type: string}
              Hint: {type: string}
              NeedsOperator: {type: boolean}
          description: What it is doing or waiting for, and each problem, with what to do about it.
    PortMapping:
      type: object
      required: [Label, Value, To, HostIP]
      properties:
        Label: {type: string}
        Value: {type: number}
        To: {type: number, description: 0 when it is the same as on the host.}
        HostIP: {type: string}
    RaftConfiguration:
      type: object
      required: [Servers, Index]
      properties:
        Servers: {type: array, items: {$ref: '#/components/schemas/RaftServer'}}
        Index: {type: number}
    RaftServer:
      type: object
      required: [ID, Node, Address, Leader, Voter, RaftProtocol]
      properties:
        ID: {type: string}
        Node: {type: string}
        Address: {type: string}
        Leader: {type: boolean}
        Voter: {type: boolean}
        RaftProtocol: {type: string}
    RebalanceResponse:
      type: object
      required: [Moves, DeploymentID]
      properties:
        Moves: {type: number}
        DeploymentID: {type: string, description: 'Empty in a dry run, and when nothing moves.'}
      description: 'Not in Nomad. PUT /v1/job/:id/rebalance, which takes `{ "DryRun": true }` to change nothing.'
    ReservedResources:
      type: object
      required: [Networks, Cpu, Memory, Disk]
      properties:
        Networks: {type: object, required: [ReservedHostPorts], properties: {ReservedHostPorts: {type: string}}}
        Cpu: {type: object, required: [CpuShares], properties: {CpuShares: {type: number}}}
        Memory: {type: object, required: [MemoryMB], properties: {MemoryMB: {type: number}}}
        Disk: {type: object, required: [DiskMB], properties: {DiskMB: {type: number}}}
    ResourceResult:
      type: object
      required: [Outcome, Kind, Namespace, Name]
      properties:
        Outcome: {type: string, enum: [configured, created, deleted, pruned, unchanged]}
        Job:
          type: object
          required: [Version, EvalID, DeploymentID, FailedTGAllocs]
          properties:
            Version: {type: number}
            EvalID: {type: string}
            DeploymentID: {type: string, description: Empty when none is under way.}
            FailedTGAllocs: {type: [object, 'null'], additionalProperties: {$ref: '#/components/schemas/AllocationMetric'}}
            Plan:
              type: object
              required: [Diff, Updates, LeftOut, Notes]
              properties:
                Diff: {$ref: '#/components/schemas/JobDiff'}
                Updates: {type: object, additionalProperties: {$ref: '#/components/schemas/DesiredUpdates'}, description: By group.}
                LeftOut: {type: array, items: {$ref: '#/components/schemas/Placement'}}
                Notes: {type: array, items: {type: string}}
          description: On a job that was applied.
        Address: {type: string, description: On a Service that was applied.}
        Kind:
          type: string
          enum: [ConfigMap, CronJob, DaemonSet, Deployment, Ingress, Job, MachineConfig, MachineConfigPool, Namespace, PersistentVolumeClaim, Secret, Service, StatefulSet]
        Namespace: {type: string, description: A Namespace's is its own name. Empty for a pool or a host config.}
        Name: {type: string}
        JobType: {type: string, enum: [batch, service, sysbatch, system], description: To delete a job only if it is of this type.}
    Resources:
      type: object
      required: [CPU, MemoryMB, DiskMB]
      properties:
        CPU: {type: number}
        MemoryMB: {type: number}
        DiskMB: {type: number}
    RestoreResponse:
      type: object
      required: [Index, Notices]
      properties:
        Index: {type: number}
        Notices: {type: array, items: {type: string}, description: What the operator must know or do next.}
      description: The answer to `PUT /v1/operator/snapshot`.
    Revision:
      type: object
      required: [Revision, Version, ChangeCause, SubmitTime, Groups]
      properties:
        Revision: {type: number}
        Version: {type: number}
        ChangeCause: {type: string}
        SubmitTime: {type: number}
        Groups: {type: array, items: {$ref: '#/components/schemas/Template'}}
      description: Not in Nomad. GET /v1/job/:id/revisions gives a list, oldest first.
    Rollout:
      type: object
      required: [Status, Reason, Diagnosis, Kind, Namespace, Name, Type, Labels, Revision, IsStopped, IsPaused, HasHeldChanges, Desired, Current, Updated, Ready, Available, Groups, CreateTime]
      properties:
        Status: {type: string, enum: [complete, failed, progressing]}
        Reason: {type: string, description: 'Why it failed, as a clause, or empty.'}
        Diagnosis: {anyOf: [{$ref: '#/components/schemas/Diagnosis'}, {type: 'null'}]}
        Kind:
          type: string
          enum: [CronJob, DaemonSet, Deployment, Job, StatefulSet]
          description: A service job is a Deployment, and a system job a DaemonSet.
        Schedule:
          type: object
          required: [Crons, TimeZone, IsEnabled]
          properties:
            Crons: {type: array, items: {type: string}}
            TimeZone: {type: string}
            IsEnabled: {type: boolean}
          description: Of a periodic job.
        Namespace: {type: string}
        Name: {type: string}
        Type: {type: string}
        Labels: {type: object, additionalProperties: {type: string}, description: "A manifest's labels, or another job's meta."}
        Revision: {type: number}
        IsStopped: {type: boolean}
        IsPaused: {type: boolean}
        HasHeldChanges: {type: boolean}
        Desired: {type: number}
        Current: {type: number, description: 'Those that run or are about to, of any version.'}
        Updated: {type: number}
        Ready: {type: number}
        Available: {type: number}
        Groups: {type: array, items: {$ref: '#/components/schemas/Template'}}
        CreateTime: {type: number}
      description: Not in Nomad.
    RolloutStub:
      type: object
      required: [Kind, Namespace, Name, Type, Labels, Revision, IsStopped, IsPaused, HasHeldChanges, Desired, Current, Updated, Ready, Available, Groups, CreateTime]
      properties:
        Kind:
          type: string
          enum: [CronJob, DaemonSet, Deployment, Job, StatefulSet]
          description: A service job is a Deployment, and a system job a DaemonSet.
        Schedule:
          type: object
          required: [Crons, TimeZone, IsEnabled]
          properties:
            Crons: {type: array, items: {type: string}}
            TimeZone: {type: string}
            IsEnabled: {type: boolean}
          description: Of a periodic job.
        Namespace: {type: string}
        Name: {type: string}
        Type: {type: string}
        Labels: {type: object, additionalProperties: {type: string}, description: "A manifest's labels, or another job's meta."}
        Revision: {type: number}
        IsStopped: {type: boolean}
        IsPaused: {type: boolean}
        HasHeldChanges: {type: boolean}
        Desired: {type: number}
        Current: {type: number, description: 'Those that run or are about to, of any version.'}
        Updated: {type: number}
        Ready: {type: number}
        Available: {type: number}
        Groups: {type: array, items: {$ref: '#/components/schemas/Template'}}
        CreateTime: {type: number}
      description: 'Not in Nomad. GET /v1/rollouts gives a list: each job, counted as Kubernetes counts a Deployment.'
    ScaleStatus:
      type: object
      required: [JobID, Namespace, JobCreateIndex, JobModifyIndex, JobStopped, TaskGroups]
      properties:
        JobID: {type: string}
        Namespace: {type: string}
        JobCreateIndex: {type: number}
        JobModifyIndex: {type: number}
        JobStopped: {type: boolean}
        TaskGroups: {type: object, additionalProperties: {$ref: '#/components/schemas/GroupScale'}}
    SchedulerConfig:
      type: object
      required: [SchedulerAlgorithm, PreemptionConfig, MemoryOversubscriptionEnabled, RejectJobRegistration, PauseEvalBroker, CreateIndex, ModifyIndex]
      properties:
        SchedulerAlgorithm: {type: string, enum: [binpack, spread]}
        PreemptionConfig: {type: object, additionalProperties: {type: boolean}}
        MemoryOversubscriptionEnabled: {type: boolean}
        RejectJobRegistration: {type: boolean}
        PauseEvalBroker: {type: boolean}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
      description: PUT /v1/operator/scheduler/configuration?cas=INDEX takes this.
    SchedulerConfigResponse: {type: object, required: [SchedulerConfig], properties: {SchedulerConfig: {$ref: '#/components/schemas/SchedulerConfig'}}}
    SearchResponse:
      type: object
      required: [Matches, Truncations]
      properties:
        Matches: {type: object, additionalProperties: {type: array, items: {type: string}}}
        Truncations: {type: object, additionalProperties: {type: boolean}}
      description: 'PUT /v1/search with `{ Prefix, Context }`. Both maps are by context: jobs, allocs, deployment, evals or nodes.'
    ServerHealth:
      type: object
      required: [ID, Name, Address, SerfStatus, Version, Leader, Voter, Healthy, LastContact, LastIndex, StableSince, Condition, RedundancyZone, UpgradeVersion, Problem, Waiting]
      properties:
        ID: {type: string}
        Name: {type: string}
        Address: {type: string}
        SerfStatus: {type: string, enum: [alive, failed]}
        Version: {type: string}
        Leader: {type: boolean}
        Voter: {type: boolean}
        Healthy: {type: boolean}
        LastContact: {type: string}
        LastIndex: {type: number}
        StableSince: {type: string}
        Condition: {type: string, enum: [dead, failed, healthy, stable, unhealthy], description: Not in Nomad from here on.}
        RedundancyZone: {type: string}
        UpgradeVersion: {type: string}
        Problem: {type: string, description: 'Why it is unhealthy, or empty.'}
        Waiting:
          type: [object, 'null']
          required: [Reason, Message, TimeLeft]
          properties:
            Reason: {type: string}
            Message: {type: string}
            TimeLeft: {type: string}
          description: Why it is not a voter yet. Null for a voter.
    ServerRemoval:
      type: object
      required: [Name, Message]
      properties:
        Name: {type: string}
        Message: {type: string, description: 'What became of it, in words.'}
      description: PUT /v1/agent/force-leave and DELETE /v1/operator/raft/peer. Nomad's have no body.
    ServiceInstance:
      type: object
      required: [ID, ServiceName, Namespace, NodeID, Datacenter, JobID, AllocID, Tags, Address, Port, NodeName, Meta, Healthy, CreateIndex, ModifyIndex]
      properties:
        ID: {type: string}
        ServiceName: {type: string}
        Namespace: {type: string}
        NodeID: {type: string}
        Datacenter: {type: string}
        JobID: {type: string}
        AllocID: {type: string}
        Tags: {type: array, items: {type: string}}
        Address: {type: string}
        Port: {type: number, description: 0 for a service with no port.}
        NodeName: {type: string, description: The rest are ours.}
        Meta: {type: object, additionalProperties: {type: string}}
        Healthy: {type: boolean}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
    ServiceList:
      type: object
      required: [Namespace, Services]
      properties:
        Namespace: {type: string}
        Services: {type: array, items: {$ref: '#/components/schemas/ServiceStub'}}
      description: GET /v1/services gives a list, with one entry for each namespace.
    ServiceStub:
      type: object
      required: [ServiceName, Tags]
      properties:
        ServiceName: {type: string}
        Tags: {type: array, items: {type: string}, description: Those of all its instances.}
        Instances: {type: number, description: 'Not in Nomad, with `all`.'}
        HealthyInstances: {type: number}
    Source:
      type: object
      required: [Source, Format, VariableFlags, Variables, JobModifyIndex]
      properties:
        Source: {type: string}
        Format: {type: string, enum: [compose, hcl2, json, kubernetes]}
        VariableFlags: {type: object, additionalProperties: {type: string}}
        Variables: {type: string}
        JobModifyIndex: {type: number}
      description: 'Not in Nomad. GET /v1/job/:id/source: the text to edit, with any held changes. JSON when the job has no text of its own.'
    Submission:
      type: object
      required: [Source, Format]
      properties:
        Source: {type: string}
        Format: {type: string, enum: [compose, hcl2, json, kubernetes]}
        VariableFlags: {type: [object, 'null'], additionalProperties: {type: string}}
        Variables: {type: string}
    TaskDiff:
      type: object
      required: [Type, Name, Fields, Objects]
      properties:
        Annotations: {type: array, items: {type: string}, description: 'What a plan would do to the task, such as "forces create/destroy update".'}
        Type: {type: string, enum: [Added, Deleted, Edited, None]}
        Name: {type: string}
        Fields: {type: array, items: {$ref: '#/components/schemas/FieldDiff'}}
        Objects: {type: array, items: {$ref: '#/components/schemas/ObjectDiff'}}
    TaskEvent:
      type: object
      required: [Type, Time, DisplayMessage, Message, ExitCode, Details]
      properties:
        Type: {type: string}
        Time: {type: number}
        DisplayMessage: {type: string}
        Message: {type: string}
        ExitCode: {type: number}
        Details: {type: object, additionalProperties: {type: string}}
    TaskState:
      type: object
      required: [State, Failed, Restarts, StartedAt, FinishedAt, LastRestart, Events]
      properties:
        State: {type: string, enum: [dead, pending, running]}
        Failed: {type: boolean}
        Restarts: {type: number}
        StartedAt: {type: [string, 'null'], description: RFC 3339.}
        FinishedAt: {type: [string, 'null']}
        LastRestart: {type: [string, 'null']}
        Events: {type: array, items: {$ref: '#/components/schemas/TaskEvent'}, description: Oldest first.}
    TaskUsage:
      type: object
      required: [ResourceUsage, Timestamp]
      properties:
        ResourceUsage:
          type: object
          required: [MemoryStats, CpuStats]
          properties:
            MemoryStats:
              type: object
              required: [RSS, Cache, Usage, Measured]
              properties:
                RSS: {type: number}
                Cache: {type: number}
                Usage: {type: number}
                Measured: {type: array, items: {type: string}}
              description: In bytes. `Measured` names the fields that mean something.
            CpuStats:
              type: object
              required: [Percent, UserMode, SystemMode, TotalTicks, ThrottledPeriods, ThrottledTime, Measured]
              properties:
                Percent: {type: number}
                UserMode: {type: number}
                SystemMode: {type: number}
                TotalTicks: {type: number}
                ThrottledPeriods: {type: number}
                ThrottledTime: {type: number}
                Measured: {type: array, items: {type: string}}
              description: In percent of one core, but `TotalTicks` is in MHz and `ThrottledTime` in nanoseconds.
        Timestamp: {type: number}
    Template:
      type: object
      required: [Name, Count, Labels, Strategy, MaxSurge, MaxUnavailable, Canary, MinReadySeconds, ProgressDeadlineSeconds, Ports, Containers]
      properties:
        Name: {type: string}
        Count: {type: number}
        Labels: {type: object, additionalProperties: {type: string}}
        Strategy: {type: string, enum: [AllAtOnce, Canary, Recreate, RollingUpdate]}
        MaxSurge: {type: [string, number]}
        MaxUnavailable: {type: [string, number]}
        Canary: {type: number}
        MinReadySeconds: {type: number}
        ProgressDeadlineSeconds: {type: number}
        Ports: {type: array, items: {type: string}}
        Containers: {type: array, items: {$ref: '#/components/schemas/Container'}}
      description: What each allocation of a group runs, and how they are replaced.
    Token:
      type: object
      required: [AccessorID, SecretID, Name, Type, Policies, Roles, Global, CreateTime, ExpirationTime, Role, Namespaces, CreateIndex, ModifyIndex]
      properties:
        AccessorID: {type: string}
        SecretID: {type: string, description: 'Empty, except in the answer that creates it.'}
        Name: {type: string}
        Type: {type: string, enum: [client, management]}
        Policies: {type: [array, 'null'], items: {type: string}}
        Roles: {type: 'null'}
        Global: {type: boolean}
        CreateTime: {type: [string, 'null']}
        ExpirationTime: {type: [string, 'null']}
        Role:
          type: string
          enum: [admin, deploy-only, read-only, task]
          description: Not in Nomad. "task" is a task's own token, whose job was granted no role.
        Namespaces: {type: array, items: {type: string}, description: 'Not in Nomad. Where the role holds: `["*"]` for everywhere.'}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
      description: GET /v1/acl/token/self, and a list from GET /v1/acl/tokens.
    ValidateResponse:
      type: object
      required: [DriverConfigValidated, ValidationErrors, Error, Warnings]
      properties:
        DriverConfigValidated: {type: boolean}
        ValidationErrors: {type: [array, 'null'], items: {type: string}}
        Error: {type: string}
        Warnings: {type: string}
      description: An invalid job is a successful answer with `Error` set.
    Variable:
      type: object
      required: [Items, Namespace, Path, ItemCount, CreateIndex, ModifyIndex, CreateTime, ModifyTime]
      properties:
        Items: {type: object, additionalProperties: {type: string}}
        Namespace: {type: string}
        Path: {type: string}
        ItemCount: {type: number, description: Not in Nomad.}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
        CreateTime: {type: number}
        ModifyTime: {type: number}
    VariableStub:
      type: object
      required: [Namespace, Path, ItemCount, CreateIndex, ModifyIndex, CreateTime, ModifyTime]
      properties:
        Namespace: {type: string}
        Path: {type: string}
        ItemCount: {type: number, description: Not in Nomad.}
        CreateIndex: {type: number}
        ModifyIndex: {type: number}
        CreateTime: {type: number}
        ModifyTime: {type: number}
      description: A ConfigMap is at `configmaps/NAME`, and a Secret at `secrets/NAME`.
    VersionsResponse:
      type: object
      required: [Versions, Diffs]
      properties:
        Versions: {type: array, items: {$ref: '#/components/schemas/Job'}, description: Newest first.}
        Diffs:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/JobDiff'}
          description: '`Diffs[i]` leads to `Versions[i]` from `Versions[i + 1]`, or from `diff_version`. Null unless asked for.'
    Volume:
      type: object
      required: [Name, Kind, NodeID, NodeName, UsedBy]
      properties:
        Name: {type: string}
        Kind: {type: string, enum: [folder, volume]}
        NodeID: {type: string}
        NodeName: {type: string}
        UsedBy: {type: array, items: {type: string}, description: 'The jobs that mount it there now, as NAMESPACE/ID.'}
      description: Not in Nomad.
    Webhook:
      type: object
      required: [Name, Host, Format, Events]
      properties:
        Name: {type: string}
        Host: {type: string}
        Format: {type: string, enum: [discord, json, ntfy, slack]}
        Events: {type: array, items: {type: string, enum: [needs-promotion, node-degraded, node-down, rollout-failed]}}
      description: Not in Nomad. The rest of the URL is a secret.
