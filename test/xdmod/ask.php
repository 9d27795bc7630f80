<?php

// Puts the tests' questions to XDMoD's own classes, and prints the answer as JSON.
// usage: php ask.php LINKER QUESTION ARGUMENT...

use DataWarehouse\Access\Usage;
use DataWarehouse\Data\RawDataset;
use DataWarehouse\Query\AggregateQuery;
use DataWarehouse\Query\Exceptions\AccessDeniedException;
use DataWarehouse\Query\Jobs\JobDataset;

require $argv[1];
restore_exception_handler();

const REALM = 'MPIComm';

function sql(string $statement, string ...$parameters): array
{
    $prepared = CCR\DB::factory('datawarehouse')->handle()->prepare($statement);
    $prepared->execute($parameters);
    return $prepared->columnCount() > 0 ? array_map('strval', $prepared->fetchAll(PDO::FETCH_COLUMN)) : [];
}

function visitor(string $name): XDUser
{
    return $name === 'anonymous' ? XDUser::getPublicUser() : XDUser::getUserByUserName("commprof-$name");
}

// Staff are no person of the cluster's, so that they see jobs only through their role.
function addVisitor(string $name, string $role): bool
{
    $person = sql('SELECT person_id FROM modw.systemaccount WHERE username = ?', $name)[0] ?? -1;
    $centre = sql("SELECT organization_id FROM modw.resourcefact WHERE code = 'commprof-test'")[0];
    if (XDUser::userExistsWithUsername("commprof-$name") === INVALID) {
        $roles = array_unique(['usr', $role]);
        $password = bin2hex(random_bytes(16));
        $user = new XDUser("commprof-$name", $password, "$name@cluster.test", $name, '', 'Test', $roles, 'usr', $centre, $person);
        $user->setUserType(2);
        $user->saveUser();
        if ($role !== 'usr') {
            $user->setOrganizations([$centre => ['primary' => 1, 'active' => 1]], $role);
        }
    }
    return true;
}

function period(): array
{
    return [date('Y-m-d', strtotime('-2 days')), date('Y-m-d', strtotime('+1 day'))];
}

function groupBys(): array
{
    return array_keys(Realm\Realm::factory(REALM)->getGroupByNames());
}

// Every statistic, by group.
function figures(string $unit, string $groupBy): object
{
    $statistics = array_keys(Realm\Realm::factory(REALM)->getStatisticNames());
    $query = new AggregateQuery(REALM, $unit, period()[0], period()[1], $groupBy);
    array_map([$query, 'addStat'], $statistics);
    $groups = new stdClass();
    foreach ($query->getRawStatement()->fetchAll(PDO::FETCH_ASSOC) as $row) {
        foreach ($statistics as $id) {
            $groups->{$row["{$groupBy}_name"]}[$id] = isset($row[$id]) ? (float) $row[$id] : null;
        }
    }
    return $groups;
}

// The number of profiled jobs that the Usage tab exports to a visitor, by group-by. Null is a refusal.
function visibleJobs(string $name, string ...$groupBys): array
{
    $totals = [];
    foreach ($groupBys as $groupBy) {
        $usage = new Usage([
            'realm' => REALM, 'group_by' => $groupBy, 'statistic' => 'profiled_jobs', 'format' => 'csv',
            'dataset_type' => 'aggregate', 'start_date' => period()[0], 'end_date' => period()[1],
        ]);
        try {
            $table = explode("---------\n", $usage->getCharts(visitor($name))['results'])[1];
            $rows = array_map('str_getcsv', array_slice(explode("\n", trim($table)), 1));
            $totals[$groupBy] = array_sum(array_column($rows, 1));
        } catch (AccessDeniedException $refusal) {
            $totals[$groupBy] = null;
        }
    }
    return $totals;
}

// What the Job Viewer's accounting tab shows to a visitor.
function jobDetails(string $name, string $id): object
{
    $user = visitor($name);
    $key = sql('SELECT job_id FROM modw.job_tasks WHERE local_job_id_raw = ?', $id)[0];
    $query = new JobDataset(['primary_key' => $key], 'accounting');
    $query->setMultipleRoleParameters($user->getAllRoles(), $user);
    $dataset = new RawDataset($query, $user);
    return (object) ($dataset->hasResults() ? array_map('strval', array_column($dataset->export(), 'value', 'key')) : []);
}

echo json_encode($argv[2](...array_slice($argv, 3)));
