# docs/running.md explains this file.
services:
  freshdex:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - "127.0.0.1:8000:8000"
    env_file:
      - path: freshdex.env  # FRESHDEX_ADMIN_TOKEN, and the secrets that freshdex.toml names
        required: false
    volumes:
      - data:/data
      # A folder to search: - /srv/office:/srv/office:ro
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    logging:
      driver: local  # which rotates its files

volumes:
  data:
