server:
  address: 127.0.0.1
  shutdown: immediate
  tomcat.threads: {max: 8, min-spare: 8}
spring.security.user: {name: vip, password: secret}
management.endpoints.web.exposure.include: ratelimits

# Thousands of requests fail on purpose.
logging.level:
  org.apache.catalina: "off"
  org.apache.coyote: "off"
  org.springframework.web: "off"

ratelimit:
  priorities:
    critical: {paths: /ranked/checkout*, methods: POST}
    high: {when: "#principal?.name == 'vip'"}
    low: {paths: /ranked/export}
  policies:
    filter: {algorithm: concurrency, limit: 5000, paths: /end/**, key: global}
    secured: {algorithm: concurrency, limit: 5000, paths: /end/**, key: user}
    handler: {algorithm: concurrency, limit: 5000}
    aspect: {algorithm: concurrency, limit: 5000}
    bean: {algorithm: concurrency, limit: 5000}
    ranked: {algorithm: concurrency, limit: 10, paths: /ranked/**, reserve: 20%}
    queued: {algorithm: concurrency, limit: 1, key: global, max-wait: 30s}
    adaptive: {algorithm: concurrency, limit: 100, adaptive: true}
    shedder: {algorithm: concurrency, limit: 100, shed: true}
