ratelimit:
  priorities:
    # Checkout is critical by its annotation. Otherwise writes are high, and reads normal.
    low:
      paths: /orders/export, /orders/suggestions

  policies:
    # With --ratelimit.store=redis these are the whole fleet's 500, of which 100 are kept for checkout.
    fleet:
      paths: /orders/**
      algorithm: concurrency
      limit: 500
      reserve: 20%

    # Tomcat has 200 threads. As they fill up, exports and suggestions go first.
    workers:
      paths: /orders/**
      algorithm: concurrency
      limit: 200
      shed: true

    # Our own calls to the bank: its daily allowance, at a pace a little below its limit.
    bank-quota:
      limit: 100000/day
      key: global
    bank-pace:
      algorithm: leaky-bucket
      limit: 90/s
      max-wait: 20s
      key: global
