# Example Prometheus alerts, for a scrape job named "station".
groups:
  - name: station
    rules:
      - alert: StationDown
        expr: up{job="station"} == 0
        for: 2m
        annotations:
          summary: The station does not answer. Run station doctor.

      - alert: TurnsFailing
        expr: |
          sum by (bot) (increase(station_turns_total{state="failed"}[30m]))
            / sum by (bot) (increase(station_turns_total[30m])) > 0.2
        annotations:
          summary: More than a fifth of {{ $labels.bot }}'s turns fail. Run station report.

      - alert: RepliesSlow
        expr: |
          histogram_quantile(0.95,
            sum by (bot, le) (rate(station_stage_seconds_bucket{stage="first_audio"}[30m]))) > 2
        for: 10m
        annotations:
          summary: "{{ $labels.bot }} takes over 2 s to answer. Run station report."

      - alert: Fault
        expr: sum by (bot, type) (increase(station_events_total{type=~"body:fault|mic:silent|journal:gap"}[10m])) > 0
        annotations:
          summary: "{{ $labels.bot }} had a {{ $labels.type }}. See its timeline."

      - alert: HearingItself
        expr: sum by (bot) (increase(station_events_total{type="skip:self-echo"}[30m])) > 10
        annotations:
          summary: "{{ $labels.bot }} keeps hearing its own voice. Lower its VOLUME."
