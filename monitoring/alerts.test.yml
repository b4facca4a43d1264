# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="station"}', values: 1x20 0x10 }
      - { series: 'station_turns_total{bot="ill",state="failed"}', values: 0+1x30 }
      - { series: 'station_turns_total{bot="ill",state="done"}', values: 0+1x30 }
      - { series: 'station_turns_total{bot="well",state="failed"}', values: 0x30 }
      - { series: 'station_turns_total{bot="well",state="done"}', values: 0+1x30 }
      - { series: 'station_stage_seconds_bucket{bot="ill",stage="first_audio",le="2.0"}', values: 0+1x30 }
      - { series: 'station_stage_seconds_bucket{bot="ill",stage="first_audio",le="5.0"}', values: 0+2x30 }
      - { series: 'station_stage_seconds_bucket{bot="ill",stage="first_audio",le="+Inf"}', values: 0+2x30 }
      - { series: 'station_stage_seconds_bucket{bot="well",stage="first_audio",le="2.0"}', values: 0+1x30 }
      - { series: 'station_stage_seconds_bucket{bot="well",stage="first_audio",le="+Inf"}', values: 0+1x30 }
      - { series: 'station_events_total{bot="ill",type="body:fault"}', values: 0x25 1x5 }
      - { series: 'station_events_total{bot="well",type="body:fault"}', values: 1x30 }
      - { series: 'station_events_total{bot="ill",type="skip:self-echo"}', values: 0+1x30 }
    promql_expr_test:
      - expr: count by (alertname, bot) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="StationDown"}', value: 1 }
          - { labels: '{alertname="TurnsFailing",bot="ill"}', value: 1 }
          - { labels: '{alertname="RepliesSlow",bot="ill"}', value: 1 }
          - { labels: '{alertname="Fault",bot="ill"}', value: 1 }
          - { labels: '{alertname="HearingItself",bot="ill"}', value: 1 }
