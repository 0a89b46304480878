flags: -o= --output= --all -d --show-details --only-show-errors
options:
  ? >
    -g= --resource-group= -n= --name= --ids= --subscription= -l= --location= --query= --resource= --resource-type= --tag=
    --cluster-name= --vault-name= --account-name= --server= -s= --repository= --vnet-name= --nsg-name= --assignee= --scope=
    --metric= --interval= --offset= --start-time= --end-time= --max-events= --top= -c= --container-name=
  : when: {"@* *=@*": {does: secret}, "*": {}} # az reads @FILE, and an error prints it
commands:
  account group resource vm vmss disk snapshot aks acr network storage sql postgres mysql redis keyvault monitor role webapp functionapp appservice ad cosmosdb:
    groups: >
      nodepool repository vnet subnet nsg rule nic public-ip lb dns zone account server db flexible-server metrics alert
      activity-log assignment definition plan config blob user sp
    commands:
      list show get-instance-view get-upgrades list-ip-addresses list-locations list-sizes list-skus show-tags: {does: read}
      secret:
        commands:
          list: {does: read}
          show download: &secret {does: secret, action: reveal}
      keys credential appsettings connection-string:
        commands: {list show: *secret}
      deployment:
        commands: {list-publishing-*: *secret}
      get-access-token create-for-rbac list-keys show-connection-string generate-sas: *secret
      delete purge: {does: destroy, action: delete, flags: -y --yes --no-wait}
      start: {does: change, action: start}
      stop deallocate: {does: change, action: stop}
      restart: {does: change, action: restart}
      create update set scale get-credentials: {does: change, action: update, flags: --node-count=}
  version: {does: read}
examples:
  read:
    - az account show
    - az vm list -g prod -d -o table
    - az aks nodepool list --cluster-name a -g prod
    - az keyvault secret list --vault-name v
  secret:
    - az storage account keys list -n a
    - az account get-access-token
    - az keyvault secret show --vault-name v -n db
    - az webapp config appsettings list -n web -g prod
  change: [az vm restart -g prod -n web]
  destroy: [az group delete -n prod --yes]
  unknown: ["az rest --url https://example.com"]
  read unknown: [az vm list --debug]
