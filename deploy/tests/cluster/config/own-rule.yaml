metrics:
  - name: watch_errors_total
    help: Watches on etcd that broke.
rules:
  - name: watch-error
    metric: watch_errors_total
    match: {message: 'watch chan error: '}
    examples:
      - line: 'W0102 03:04:05.000001       1 watcher.go:338] watch chan error: etcdserver: no leader'
