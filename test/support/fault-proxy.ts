import { once } from 'node:events'
import { createServer, request as forward } from 'node:http'

/** An HTTP server on a free loopback port. */
export async function listen(handler, create = createServer) {
  const server = create(handler).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  const stop = () => void server.close().closeAllConnections()
  return { port, url: `http://127.0.0.1:${port}`, stop }
}

/**
 * Forwards requests to a loopback port, with the faults that `inject` has registered: `busy` responds with 503; `reset`
 * and `stall` close or suspend the response after `after` bytes of its body; `reset-upload` resets the request after
 * `after` bytes; `drop-response` forwards the request and drops the response. `redirects` maps ports in Location headers
 * to other ports.
 */
export async function startFaultProxy(port, redirects = {}) {
  let faults = []
  const seen = { requests: [], bytes: 0 }
  const server = await listen((request, response) => {
    const line = `${request.method} ${request.url}`
    seen.requests.push({ line, headers: request.headers })
    const fault = faults.find(({ when, times }) => times > 0 && when.test(line))
    if (fault) fault.times--
    if (fault?.kind === 'busy') return void request.resume().on('end', () => response.writeHead(503).end())

    const { method, url: path, headers } = request
    const upstream = forward({ host: '127.0.0.1', port, method, path, headers, agent: false })
    upstream.on('error', () => response.destroy())
    response.on('close', () => upstream.destroy())
    request.pipe(upstream)
    let uploaded = 0
    request.on('data', (chunk) => {
      uploaded += chunk.length
      if (fault?.kind === 'reset-upload' && uploaded > fault.after) request.socket.resetAndDestroy()
    })
    upstream.on('response', (upstreamResponse) => relayResponse(upstreamResponse, response, fault))
  })

  function relayResponse(upstreamResponse, response, fault) {
    if (fault?.kind === 'drop-response') return void response.destroy()
    const { location } = upstreamResponse.headers
    if (location)
      upstreamResponse.headers.location = location.replace(/:(\d+)\//, (_, from) => `:${redirects[from] ?? from}/`)
    response.writeHead(upstreamResponse.statusCode, upstreamResponse.headers)
    let remainingBytes = fault?.kind === 'reset' || fault?.kind === 'stall' ? fault.after : Infinity
    upstreamResponse.on('error', () => response.destroy())
    upstreamResponse.on('end', () => remainingBytes >= 0 && response.end())
    upstreamResponse.on('data', (chunk) => {
      if (remainingBytes < 0) return
      const forwardedBytes = chunk.subarray(0, remainingBytes)
      seen.bytes += forwardedBytes.length
      remainingBytes -= chunk.length
      const isLastChunk = remainingBytes < 0
      response.write(forwardedBytes, () => isLastChunk && fault.kind === 'reset' && response.destroy())
    })
  }

  return {
    ...server,
    seen,
    /** The next `times` requests whose method and path match `when` get the fault. */
    inject: (kind, when, { times = 1, after = 0 } = {}) => void faults.push({ kind, when, times, after }),
    /** How many of the injected faults have not happened. */
    unused: () => faults.reduce((sum, fault) => sum + fault.times, 0),
    clear() {
      faults = []
      Object.assign(seen, { requests: [], bytes: 0 })
    },
  }
}
