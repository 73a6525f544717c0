#!/usr/bin/env bash
# Starts a team's Prefect and MLflow servers on 127.0.0.1. Run it once, in outsift's checkout, with PostgreSQL 15 running.
# Put both ports behind your HTTPS proxy, and give MLflow the proxy's name with --allowed-hosts.
set -euo pipefail
: "${DB_PASSWORD:?Set it, to letters and digits only: it goes into a URL.}" "${PREFECT_PASSWORD:?}" "${MLFLOW_PASSWORD:?}"

pip install . psycopg2-binary "mlflow[auth]"
sudo -u postgres psql --set ON_ERROR_STOP=1 <<SQL
CREATE USER outsift PASSWORD '$DB_PASSWORD';
CREATE DATABASE prefect OWNER outsift;
CREATE DATABASE mlflow OWNER outsift;
SQL
export DO_NOT_TRACK=1 PREFECT_SERVER_ANALYTICS_ENABLED=false MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI=

PREFECT_SERVER_DATABASE_CONNECTION_URL=postgresql+asyncpg://outsift:$DB_PASSWORD@127.0.0.1/prefect \
PREFECT_SERVER_API_AUTH_STRING=team:$PREFECT_PASSWORD \
  prefect server start --port 4200 &

# The sandbox setting keeps MLflow's Assistant from running commands on the server.
MLFLOW_FLASK_SERVER_SECRET_KEY=$(openssl rand -hex 32) MLFLOW_AUTH_ADMIN_PASSWORD=$MLFLOW_PASSWORD \
MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false MLFLOW_ENABLE_ASSISTANT_SANDBOX=true \
  mlflow server --port 5000 --workers 1 --app-name basic-auth \
  --backend-store-uri "postgresql+psycopg2://outsift:$DB_PASSWORD@127.0.0.1/mlflow" &
wait
