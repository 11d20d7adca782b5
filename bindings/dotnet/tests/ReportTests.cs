using System.IO;
using static Forerun.Tests.Checks;

namespace Forerun.Tests;

internal sealed class ReportTests
{
    public void TheSettingThatTheReportGivesMakesAConfig()
    {
        using Config config = ForerunSettings.NewConfig(File.ReadAllBytes(Program.Profile));
        That(config.ProfileFingerprint != null);
    }
}
