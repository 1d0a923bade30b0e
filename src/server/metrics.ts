const BUCKET_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60]

interface RouteMetrics {
  statuses: Map<number, number>
  buckets: number[]
  seconds: number
  count: number
}

/** Counters in Prometheus's text format. Labels are route patterns and statuses, so their number is bounded. */
export class Metrics {
  bodyBytes = 0
  rowsStored = 0
  private readonly routes = new Map<string, RouteMetrics>()

  record(route: string, status: number, seconds: number): void {
    let routeMetrics = this.routes.get(route)
    if (routeMetrics === undefined) {
      routeMetrics = { statuses: new Map(), buckets: BUCKET_SECONDS.map(() => 0), seconds: 0, count: 0 }
      this.routes.set(route, routeMetrics)
    }
    routeMetrics.statuses.set(status, (routeMetrics.statuses.get(status) ?? 0) + 1)
    for (let i = 0; i < BUCKET_SECONDS.length; i++) if (seconds <= BUCKET_SECONDS[i]) routeMetrics.buckets[i]++
    routeMetrics.seconds += seconds
    routeMetrics.count++
  }

  formatText(activeRequests: number): string {
    const routes = [...this.routes]
    const requests = routes.flatMap(([route, { statuses }]) =>
      [...statuses].map(([status, count]) => `{route="${route}",status="${status}"} ${count}`),
    )
    const durations = routes.flatMap(([route, { buckets, seconds, count }]) => [
      ...buckets.map((bucketCount, i) => `_bucket{route="${route}",le="${BUCKET_SECONDS[i]}"} ${bucketCount}`),
      `_bucket{route="${route}",le="+Inf"} ${count}`,
      `_sum{route="${route}"} ${seconds}`,
      `_count{route="${route}"} ${count}`,
    ])
    const { user, system } = process.cpuUsage()
    return [
      formatMetricFamily('marquetry_requests_total', 'counter', 'Requests that have ended', requests),
      formatMetricFamily(
        'marquetry_request_duration_seconds',
        'histogram',
        'From the headers to the end of the response',
        durations,
      ),
      formatMetricFamily('marquetry_active_requests', 'gauge', 'Requests running or queued', [` ${activeRequests}`]),
      formatMetricFamily('marquetry_body_bytes_total', 'counter', 'Bytes of bodies received', [` ${this.bodyBytes}`]),
      formatMetricFamily('marquetry_stored_rows_total', 'counter', 'Rows made durable in datasets', [
        ` ${this.rowsStored}`,
      ]),
      formatMetricFamily('process_resident_memory_bytes', 'gauge', 'Resident memory', [
        ` ${process.memoryUsage.rss()}`,
      ]),
      formatMetricFamily('process_cpu_seconds_total', 'counter', 'User and system time', [` ${(user + system) / 1e6}`]),
    ].join('')
  }
}

function formatMetricFamily(name: string, type: string, help: string, samples: string[]): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${samples.map((sample) => `${name}${sample}\n`).join('')}`
}
