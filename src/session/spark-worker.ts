// The script that Spark runs for each partition. It reads one line, and responds with one.
import { readFileSync } from 'node:fs'
import { decodeMessage, encodeMessage, LINE_PREFIX, type Request } from '../backends/spark/messages.js'
import { Staging } from '../backends/spark/staging.js'
import { endProcess } from '../execution/process.js'
import { MarquetryError } from '../job/error.js'

async function main(): Promise<string> {
  const [number, line] = readFileSync(0, 'utf8').split(/\s/, 2)
  const request = decodeMessage<Request>(line)
  if (request.kind === 'probe')
    return encodeMessage(
      await (await import('../backends/spark/worker/probe.js')).probeExecutor(request.files, request.staging),
    )
  const { runTaskAttempt } = await import('../backends/spark/worker/attempt.js')
  const { REGISTRY } = await import('./registry.js')
  return encodeMessage(
    await runTaskAttempt(REGISTRY, request.tasks, Number(number), await Staging.open(request.staging), request.output),
  )
}

// A failure makes Spark try the task again, perhaps on another machine. Bad data is no failure, but a response.
main().then(
  (line) => process.stdout.write(`\n${LINE_PREFIX}${line}\n`, () => endProcess(0)),
  (error) => process.stderr.write(`${MarquetryError.from(error).message}\n`, () => endProcess(1)),
)
