FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/sayso && /opt/sayso/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --no-create-home sayso \
    && install --directory --owner sayso --group sayso --mode 700 /var/lib/sayso \
    && install --directory --owner sayso --group sayso --mode 755 /etc/sayso-secrets
COPY --from=build /opt/sayso /opt/sayso
COPY deploy/make-secrets /opt/sayso/bin/
ENV PATH=/opt/sayso/bin:$PATH PYTHONUNBUFFERED=1 SAYSO_DATA_DIR=/var/lib/sayso SAYSO_LOG_FORMAT=json
USER 10001:10001
VOLUME /var/lib/sayso
EXPOSE 8000
CMD ["sayso", "serve", "--host", "0.0.0.0"]
