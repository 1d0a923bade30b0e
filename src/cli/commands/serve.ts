import { once } from 'node:events'
import { SERVE_OPTIONS, type ServeOptions } from '../../server/settings.js'
import type { Command } from '../command.js'

export const command: Command<ServeOptions> = {
  operands: '',
  summary: 'Serve conversion and ingestion over HTTP, with a web page',
  options: SERVE_OPTIONS,
  examples: ['--port 8080', '--store s3://lake/devices --compact'],
  hasNetworkEventLoop: true,
  async run({ options, signal, writeOutput }) {
    const { serve } = await import('../../server/index.js')
    const service = await serve({ ...options, token: process.env.MARQUETRY_TOKEN })
    await writeOutput(`Listening on ${service.url}\n`)
    if (!signal.aborted) await once(signal, 'abort')
    await service.close()
  },
}
