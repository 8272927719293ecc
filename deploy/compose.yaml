name: sayonce

services:
  sayonce:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    user: ${RUN_AS:?set RUN_AS to the user and group ids of OpenClaw's user, such as 1000:1000}
    # The relay and OpenClaw's gateway call each other on loopback.
    network_mode: host
    environment:
      HOME: ${HOME}
      TZ: ${TZ:?set TZ to your time zone, such as Asia/Shanghai}
    # openclaw.json names workspaces by their paths on the host.
    volumes:
      - ${HOME}/.sayonce:${HOME}/.sayonce
      - ${HOME}/.openclaw:${HOME}/.openclaw
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    stop_grace_period: 20s
    restart: unless-stopped

  postgres:
    profiles: [postgres]
    image: postgres:17
    environment:
      POSTGRES_USER: sayonce
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -U, sayonce]
      interval: 30s
    restart: unless-stopped

volumes:
  postgres:
