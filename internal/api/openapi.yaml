openapi: 3.0.3
info:
  title: jobsd
  version: "1"
  description: |
    The history of a machine's background jobs. The same routes are served on
    `jobsd.sock` in the daemon's directory, where they need no token, and over TCP,
    where they need one. Bodies are read as JSON whatever their Content-Type.
    Unknown fields and query parameters are a 400 that names them.
servers:
  - url: /api/v1
security:
  - token: []
paths:
  /jobs:
    post:
      operationId: createJob
      summary: Create a job (roles report, admin)
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Report"}
      responses:
        "201": {$ref: "#/components/responses/Created"}
        "200": {$ref: "#/components/responses/Created"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listJobs
      summary: List jobs without their events, newest first
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/stream"
        - $ref: "#/components/parameters/worker"
        - $ref: "#/components/parameters/label"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [jobs, next_cursor, pruned]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
                  pruned:
                    description: The removed jobs of the filter's streams and statuses; null when none could match.
                    type: object
                    nullable: true
                    additionalProperties: false
                    required: [count, newest_finished_at]
                    properties:
                      count: {type: integer}
                      newest_finished_at: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/batch:
    post:
      operationId: createJobs
      summary: Create many jobs, all or none (roles report, admin)
      requestBody:
        required: true
        description: One Report on each line; at most 100,000 and 64 MiB.
        content:
          application/x-ndjson:
            schema: {type: string}
      responses:
        "201": {$ref: "#/components/responses/Batch"}
        "200": {$ref: "#/components/responses/Batch"}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getJob
      summary: Get a job, or why it is gone
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        "404": {$ref: "#/components/responses/Problem"}
        "410": {$ref: "#/components/responses/Problem"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateJob
      summary: Change a job (roles report, admin)
      description: Repeating a job's result is accepted. Another result is a 409.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Change"}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: forgetJob
      summary: Remove a finished job from the disk (only on the directory's socket)
      responses:
        "200": {$ref: "#/components/responses/Forgotten"}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/{id}/events:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: addEvent
      summary: Add a progress event (roles report, admin)
      description: The reply leaves out the job's events.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Event"}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/{id}/heartbeat:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: jobHeartbeat
      summary: Renew a job's lease (roles report, admin)
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/{id}/pin:
    parameters: [{$ref: "#/components/parameters/id"}]
    put:
      operationId: pinJob
      summary: Keep a job whatever its age (role admin)
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: unpinJob
      summary: Return a job to the policy (role admin)
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Problem"}
  /jobs/{id}/log:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: appendLog
      summary: Append output (roles report, admin)
      parameters:
        - name: from
          in: query
          description: The number, from 0, of the body's first line in the job's whole output. It makes a retry safe.
          schema: {type: integer, minimum: 0}
      requestBody:
        required: true
        description: One `{ts, stream, line}` on each line; only `line` is required.
        content:
          application/x-ndjson:
            schema: {type: string}
      responses:
        "200":
          description: The lines are on disk.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getLog
      summary: Read or follow a job's output
      parameters:
        - {name: follow, in: query, description: Go on until the job finishes., schema: {type: boolean}}
        - {name: tail, in: query, description: Only the last lines., schema: {type: integer, minimum: 0}}
        - {name: format, in: query, schema: {type: string, enum: [jsonl, text], default: jsonl}}
        - {name: download, in: query, schema: {type: boolean}}
      responses:
        "200":
          description: One `{ts, stream, line}` on each line. A line with `cut` stands for that many lines that are gone.
          content:
            application/x-ndjson:
              schema: {type: string}
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /retention:
    get:
      operationId: getRetention
      summary: The policy in force, and what it has kept and removed
      responses:
        "200":
          description: The observation.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Observation"}
        default: {$ref: "#/components/responses/Problem"}
  /streams:
    get:
      operationId: listStreams
      summary: List streams by name
      parameters:
        - {name: state, in: query, description: "`failing`, `overdue` or `ok`; several with commas.", schema: {type: string}}
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [streams, next_cursor]
                properties:
                  streams: {type: array, items: {$ref: "#/components/schemas/Stream"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: forgetStream
      summary: Remove a stream's finished jobs from the disk (only on the directory's socket)
      parameters:
        - {name: name, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Forgotten"}
        default: {$ref: "#/components/responses/Problem"}
  /workers:
    get:
      operationId: listWorkers
      summary: List workers by name
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [active, inactive]}}
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [workers, next_cursor]
                properties:
                  workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        default: {$ref: "#/components/responses/Problem"}
  /workers/{name}/heartbeat:
    post:
      operationId: workerHeartbeat
      summary: Say that a worker is alive (roles report, admin)
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The worker is active.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [name, state]
                properties:
                  name: {type: string}
                  state: {type: string, enum: [active]}
        default: {$ref: "#/components/responses/Problem"}
  /files:
    post:
      operationId: uploadFile
      summary: Upload an input file (roles report, admin)
      parameters: [{$ref: "#/components/parameters/fileName"}]
      requestBody: {$ref: "#/components/requestBodies/File"}
      responses:
        "201": {$ref: "#/components/responses/Uploaded"}
        default: {$ref: "#/components/responses/Problem"}
  /files/{id}:
    get:
      operationId: downloadFile
      summary: Download an input file
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The file, as an attachment.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Problem"}
  /upload-urls:
    post:
      operationId: createUploadURL
      summary: Make a URL that takes one upload without a token (roles report, admin)
      responses:
        "201":
          description: The URL.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [url, expires_at]
                properties:
                  url: {type: string}
                  expires_at: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Problem"}
  /uploads/{secret}:
    parameters:
      - {name: secret, in: path, required: true, schema: {type: string}}
      - $ref: "#/components/parameters/fileName"
    put:
      operationId: uploadOnce
      summary: Upload an input file to a one-time URL
      security: []
      requestBody: {$ref: "#/components/requestBodies/File"}
      responses:
        "201": {$ref: "#/components/responses/Uploaded"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: uploadOnceByPost
      summary: The same as PUT
      security: []
      requestBody: {$ref: "#/components/requestBodies/File"}
      responses:
        "201": {$ref: "#/components/responses/Uploaded"}
        default: {$ref: "#/components/responses/Problem"}
  /export:
    get:
      operationId: exportJobs
      summary: Every matching job with its events, in id order
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/stream"
        - $ref: "#/components/parameters/worker"
        - $ref: "#/components/parameters/label"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200":
          description: One job on each line.
          content:
            application/x-ndjson:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /import:
    post:
      operationId: importJobs
      summary: Add exported jobs under new ids, all or none (role admin)
      requestBody:
        required: true
        description: JSON Lines, or one array.
        content:
          application/x-ndjson:
            schema: {type: string}
      responses:
        "200":
          description: What became of the jobs.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [imported, skipped, pruned]
                properties:
                  imported: {type: integer}
                  skipped: {type: integer, description: Jobs whose keys were already known.}
                  pruned: {type: integer, description: Imported jobs that the policy removed at once.}
        default: {$ref: "#/components/responses/Problem"}
  /sign-in-links:
    post:
      operationId: createSignInLink
      summary: Make a link that signs one browser in, with the caller's role
      responses:
        "201":
          description: The link.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [url, path, expires_at]
                properties:
                  url: {type: string}
                  path: {type: string}
                  expires_at: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Problem"}
  /openapi.yaml:
    get:
      operationId: getDescription
      summary: This description
      responses:
        "200":
          description: OpenAPI.
          content:
            application/yaml:
              schema: {type: object}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: From `jobsd token create`. Routes that name no role need `read` or `admin`.
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string, example: job-000123}}
    status: {name: status, in: query, description: Any of these; repeat it or use commas., schema: {type: array, items: {type: string}}}
    stream: {name: stream, in: query, description: Any of these whole names; `*` is any text., schema: {type: array, items: {type: string}}}
    worker: {name: worker, in: query, schema: {type: string}}
    label: {name: label, in: query, description: "All of these, each `name=value` or `name`.", schema: {type: array, items: {type: string}}}
    q: {name: q, in: query, description: "Text to find, in any letter case.", schema: {type: string}}
    since: {name: since, in: query, description: "Not finished before this time, date or age (`24h`).", schema: {type: string}}
    until: {name: until, in: query, description: "Created by this time, date or age.", schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    cursor: {name: cursor, in: query, description: The `next_cursor` of the page before., schema: {type: string}}
    fileName: {name: name, in: query, description: The name under which the file is downloaded., schema: {type: string}}
  requestBodies:
    File:
      required: true
      content:
        application/octet-stream:
          schema: {type: string, format: binary}
  responses:
    Problem:
      description: An error (RFC 9457).
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Created:
      description: The job, new (201) or found by its key (200). The role report gets only `id` and `status`.
      headers:
        Jobsd-Max-Log-Bytes: {description: How much of a job's output is kept., schema: {type: integer}}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/JobOrReceipt"}
    Written:
      description: The job. The role report gets only `id` and `status`.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/JobOrReceipt"}
    Batch:
      description: The jobs in the order of the lines; 200 when every key was already known.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [jobs]
            properties:
              jobs: {type: array, items: {$ref: "#/components/schemas/Receipt"}}
    Forgotten:
      description: The jobs are gone from the disk.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [forgotten, set_aside]
            properties:
              forgotten: {type: integer}
              set_aside: {type: array, items: {type: string}, description: Unmasked originals that may still hold a copy.}
    Uploaded:
      description: The file is stored.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [id, size]
            properties:
              id: {type: string, description: "The SHA-256 of the content, in hex."}
              size: {type: integer}
  schemas:
    Time: {type: string, format: date-time}
    TimeOrNull: {type: string, format: date-time, nullable: true}
    NextCursor: {type: string, nullable: true, description: Null on the last page.}
    ID: {type: string, pattern: "^job-[0-9]{6,}$"}
    Status: {type: string, enum: [queued, running, succeeded, superseded, skipped, failed, interrupted, cancelled]}
    Counts: {type: object, additionalProperties: {type: integer}}
    TTLs: {type: object, additionalProperties: {type: number}, description: Seconds by status; -1 is forever.}
    Receipt:
      type: object
      additionalProperties: false
      required: [id, status]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        status: {$ref: "#/components/schemas/Status"}
    JobOrReceipt:
      oneOf: [{$ref: "#/components/schemas/Job"}, {$ref: "#/components/schemas/Receipt"}]
    Change:
      type: object
      properties:
        status:
          type: string
          description: A Status in any letter case; `pending`, `completed`, `discarded` and `canceled` are aliases.
        started_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/Time"}
        worker: {type: string}
        lease: {type: string, example: 90s}
        error: {type: string}
        error_class: {type: string}
        exit_code: {type: integer}
        steps: {type: integer, minimum: 0}
        completed: {type: integer, minimum: 0}
        labels:
          type: object
          description: Merged into the job's; null removes one.
          additionalProperties: {type: string, nullable: true}
    Report:
      allOf:
        - $ref: "#/components/schemas/Change"
        - type: object
          required: [stream]
          properties:
            stream: {type: string, example: backup/db}
            key: {type: string, description: A second create with this stream and key returns the same job.}
            type: {type: string}
            command:
              oneOf: [{type: string}, {type: array, items: {type: string}}]
            inputs: {type: array, items: {type: string}}
            created_at: {$ref: "#/components/schemas/Time"}
            updated_at: {$ref: "#/components/schemas/Time"}
            progress: {type: array, items: {$ref: "#/components/schemas/Event"}}
    Event:
      type: object
      properties:
        at: {$ref: "#/components/schemas/Time"}
        type: {type: string}
        phase: {type: string}
        message: {type: string}
        data: {description: Any JSON value., nullable: true}
    Job:
      type: object
      description: An adopted or imported job also has the fields that its writer added.
      required: [id, stream, status, retention]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        stream: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        created_at: {$ref: "#/components/schemas/Time"}
        started_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/Time"}
        type: {type: string}
        worker: {type: string}
        command: {type: string}
        labels: {type: object, additionalProperties: {type: string}}
        error: {type: string}
        error_class: {type: string}
        exit_code: {type: integer}
        steps: {type: integer}
        completed: {type: integer}
        key: {type: string}
        lease: {type: string}
        inputs: {type: array, items: {type: string}}
        pinned: {type: boolean}
        log:
          type: object
          description: Present when the job had output.
          properties:
            name: {type: string, description: Part of the archive copy's name.}
            archived: {type: boolean}
            evicted: {type: boolean, description: max_log_bytes took the local copy.}
            cut: {type: boolean, description: Lines between head and tail are gone.}
        owner_uid: {type: integer, description: The local user who reported it through the shared socket.}
        interrupted_by:
          type: string
          enum: [restart, lease, abandon_after]
          description: Present while the result is jobsd's guess, which the reporter may overrule.
        events_dropped: {type: integer}
        progress: {type: array, items: {$ref: "#/components/schemas/Event"}}
        retention:
          type: object
          additionalProperties: false
          required: [reason]
          properties:
            reason:
              type: string
              description: A reason for removal appears only in the reply to the write that removed the job.
              enum: [active, pinned, latest_failure, forever, within_ttl, expired, max_jobs, max_bytes, unknown]
            expires_at: {$ref: "#/components/schemas/Time"}
            explanation: {type: string}
    Tombstone:
      type: object
      additionalProperties: false
      required: [id, stream, status, finished_at, removed_at, reason]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        stream: {type: string}
        key: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        exit_code: {type: integer}
        error_class: {type: string}
        finished_at: {$ref: "#/components/schemas/Time"}
        removed_at: {$ref: "#/components/schemas/Time"}
        reason: {type: string, enum: [expired, max_jobs, max_bytes, forgotten]}
        limit: {type: string, description: The TTL or cap that applied.}
        rule: {type: string, description: The match of the stream rule that set the TTL.}
        owner_uid: {type: integer}
    Problem:
      type: object
      additionalProperties: false
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code: {type: string, description: Stable., example: job_not_retained}
        detail: {type: string}
        field: {type: string}
        line: {type: integer}
        input: {type: string}
        reason: {type: string, enum: [expired, max_jobs, max_bytes, forgotten, unknown]}
        job: {$ref: "#/components/schemas/Tombstone"}
    Stream:
      type: object
      additionalProperties: false
      required: [name, state, consecutive_failures, first_seen_at, retained, removed]
      properties:
        name: {type: string}
        state: {type: string, enum: [failing, overdue, ok]}
        last_status: {$ref: "#/components/schemas/Status"}
        last_id: {$ref: "#/components/schemas/ID"}
        last_finished_at: {$ref: "#/components/schemas/TimeOrNull"}
        last_success_id: {$ref: "#/components/schemas/ID"}
        last_success_at: {$ref: "#/components/schemas/TimeOrNull"}
        last_failure_id: {$ref: "#/components/schemas/ID"}
        last_failure_at: {$ref: "#/components/schemas/TimeOrNull"}
        last_error: {type: string}
        consecutive_failures: {type: integer}
        first_seen_at: {$ref: "#/components/schemas/Time"}
        expect_every: {type: number, description: Seconds.}
        due_at: {$ref: "#/components/schemas/Time"}
        retained: {$ref: "#/components/schemas/Counts"}
        removed: {$ref: "#/components/schemas/Counts"}
    Worker:
      type: object
      additionalProperties: false
      required: [name, state, active, active_jobs, first_seen_at, last_seen_at]
      properties:
        name: {type: string}
        state: {type: string, enum: [active, inactive]}
        active: {type: boolean}
        active_jobs: {type: integer}
        first_seen_at: {$ref: "#/components/schemas/Time"}
        last_seen_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time"}
    Observation:
      type: object
      additionalProperties: false
      required: [at, policy, retained, removed, last_pass, next_expiry_at, caps, archive, pending_deletions, warnings]
      properties:
        at: {$ref: "#/components/schemas/Time"}
        policy:
          type: object
          description: Each key under `retention` in the configuration, with durations in seconds and sizes in bytes.
          additionalProperties: {type: number}
          properties:
            ttl: {$ref: "#/components/schemas/TTLs"}
            streams:
              type: array
              items:
                type: object
                additionalProperties: false
                properties:
                  match: {type: string}
                  ttl: {$ref: "#/components/schemas/TTLs"}
                  expect_every: {type: number}
        retained:
          type: object
          additionalProperties: false
          properties:
            total: {type: integer}
            by_status: {$ref: "#/components/schemas/Counts"}
            by_reason: {$ref: "#/components/schemas/Counts"}
            bytes: {type: integer}
            oldest_at: {$ref: "#/components/schemas/TimeOrNull"}
            oldest_id: {$ref: "#/components/schemas/ID"}
        removed:
          type: object
          additionalProperties: false
          properties:
            total: {type: integer}
            by_reason: {$ref: "#/components/schemas/Counts"}
            by_status: {$ref: "#/components/schemas/Counts"}
            events_dropped: {type: integer}
        last_pass:
          type: object
          nullable: true
          additionalProperties: false
          properties:
            at: {$ref: "#/components/schemas/Time"}
            trigger: {type: string, enum: [load, completion, update, tick, reload]}
            removed: {type: integer}
        next_expiry_at: {$ref: "#/components/schemas/TimeOrNull"}
        caps:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              name: {type: string}
              used: {type: integer}
              limit: {type: integer}
              exempt: {type: integer, description: The part that age never frees.}
        archive:
          type: object
          nullable: true
          additionalProperties: false
          properties:
            kind: {type: string, enum: [dir, s3]}
            pending_uploads: {type: integer}
        pending_deletions: {type: integer}
        warnings:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              code: {type: string, enum: [store_unavailable, cap_nearly_full, failures_unprotected, clock_jumped, log_problem]}
              message: {type: string}
