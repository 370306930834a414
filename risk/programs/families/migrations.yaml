# Frameworks and migration tools.
manage.py django-admin:
  traits: project_script live
  commands:
    showmigrations|sqlmigrate|check|version:
      does: read
      flags: -l -p --list --plan --deploy
      values: --database
    flush|reset_db|reset_schema: destroy (Deletes every row of every table)
    migrate:
      does: change (Changes the database's schema)
      when:
        zero: destroy (Undoes every migration, dropping the tables)
      instead:
        --plan --check: read
    makemigrations: {does: build (Writes migration files and applies none), flags: --check, instead: {--dry-run: read}}
    createsuperuser|changepassword: permit
    shell|shell_plus: {does: run, takes: {-c --command: code}, stdin: code}
    dbshell: {does: run, stdin: sql}
    test: check (Runs the project's tests)
    runserver|collectstatic|loaddata|dumpdata: run
  examples: |
    low: python manage.py showmigrations
    medium: ./manage.py migrate
    high: python manage.py migrate shop zero
rails:
  traits: project_script live
  commands:
    routes|about|db:migrate:status|db:version: {does: read, values: -g -c, when: {"*": run}, traits: guess}
    db:drop*|db:reset|db:purge|db:schema:load|db:truncate_all|db:migrate:reset|db:seed:replant:
      destroy (Empties or drops the database)
    db:migrate|db:seed|db:create|db:prepare: {does: change (Changes the database), traits: guess}
    credentials:*: secret
    runner|r: {does: run, operands: code}
    c|db: {does: run, stdin: prompt}
    test|test:system|test:all: check (Runs the project's tests)
    server|console|generate|g|s: run
  examples: |
    low: bin/rails db:migrate:status
    high: RAILS_ENV=production rails db:migrate
artisan:
  traits: project_script live
  commands:
    route:list|migrate:status|list|about: read
    migrate:fresh|migrate:refresh|migrate:reset|db:wipe: destroy (Drops every table)
    migrate|db:seed: change (Changes the database)
    test: check (Runs the project's tests)
  examples: |
    high: php artisan migrate:fresh
alembic flyway liquibase dbmate goose knex sequelize sequelize-cli typeorm migrate diesel sqlx drizzle-kit:
  flags: -v --verbose
  values: -c --config
  traits: live python_module
  commands:
    current|history|heads|show|branches|info|status|validate|version|*:status|migration:show:
      {does: read, when: {clean: destroy, migrate repair undo baseline: change}}
    clean|drop-all|dropAll|downgrade|down|*:undo*|*:revert: destroy (Undoes migrations, dropping what they made)
    push|push:*|schema:sync:
      does: change (Makes the database's schema match the code)
      when: {--force: destroy (Changes the database's schema without asking before it drops data)}
    upgrade|migrate|up|update|migrate:latest|db:migrate|migration:run: change (Changes the database's schema)
  examples: |
    low: alembic current
    medium: alembic upgrade head
    high: flyway clean
    high: drizzle-kit push --force
prisma:
  values: --schema
  traits: live
  commands:
    migrate status: read
    validate|version: read
    migrate reset: destroy (Drops the database and builds it again)
    migrate deploy: deploy
    db push: {does: change, when: {--force-reset --accept-data-loss: destroy}}
    generate|format: build
    migrate|db|studio: change
  examples: |
    high: prisma db push --accept-data-loss
dbt celery flask airflow:
  does: run
  instead: {shell: {stdin: code}}
  traits: guess live python_module
  examples: |
    medium: dbt run
    high: celery -A shop purge -f
